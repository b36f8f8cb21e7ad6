// The page's one state. The address holds it, so a reload, a link or the browser's Back button restores it.

import { upTo } from "./dom.js";

export const PERSON = "person";
export const SEATS = ["red", "blue"];
export const TUNING = ["depth", "one", "two", "three"];

// What belongs to this visit alone, and so stays out of the address.
const VISIT = {
  played: false, // the last move was made here, so a learner should learn from the game
  hinted: null, // the position for which a hint was asked
  editing: null, // the seat whose settings are being typed
  solving: null, // the game whose review is to go on until all of it is solved
  pasted: null, // a text that is being read
  pasteFault: "", // why the last one was refused
  notice: "", // about a link or a paste that wasn't taken as it was
};
const newSeed = () => Math.floor(Math.random() * 2 ** 32);

let state = fromAddress();
let listener = () => {};

export const currentState = () => state;

function fromAddress() {
  return { ...VISIT, ...linked(location.search), ...history.state };
}

// The part of the state that a link's query gives.
export function linked(query) {
  const address = new URLSearchParams(query);
  const moves = (address.get("moves") ?? "").trim();
  const [at, given] = ["at", "given"].map((key) => Number.parseInt(address.get(key)));
  const players = [address.get("red") || PERSON, address.get("blue") || null];
  // A setting with no seat in its name, such as depth=6, is for both seats.
  const tunings = SEATS.map((seat) =>
    Object.fromEntries(TUNING.map((key) => [key, address.get(`${seat}_${key}`) ?? address.get(key)])),
  );
  const seed = newSeed();
  const makerOf = (ply) =>
    ply < given || [PERSON, null].includes(players[ply % 2])
      ? null
      : { name: players[ply % 2], tuning: tunings[ply % 2], seed };
  return {
    moves,
    makers: upTo(moves.length).map(makerOf), // of each move; null is a person, or nobody that is known
    at: at >= 0 && at < moves.length ? at : null, // how many moves are on show; null is all of them
    board: address.get("board") || null,
    namesGame: address.has("moves"),
    players,
    tunings, // as typed; null is the usual value
    thinking: address.has("thinking"),
    paused: address.has("paused"),
    seed, // of the players' random choices
  };
}

function address() {
  const { moves, board, players, tunings, at, thinking, paused } = state;
  const entries = [
    ...Object.entries({ moves, board, red: players[0], blue: players[1] }),
    ...SEATS.flatMap((seat, index) => TUNING.map((key) => [`${seat}_${key}`, tunings[index][key]])),
    ...Object.entries({ given: givenMoves() || null, at, thinking: thinking ? 1 : null, paused: paused ? 1 : null }),
  ];
  return `?${new URLSearchParams(entries.filter(([, value]) => value !== null))}`;
}

// How many of the first moves a link must not put down to the players that it names.
function givenMoves() {
  const { makers, players, tunings } = state;
  const isSeated = (maker, seat) =>
    maker?.name === players[seat] && TUNING.every((key) => maker.tuning[key] === tunings[seat][key]);
  return 1 + makers.findLastIndex((maker, ply) => players[ply % 2] !== PERSON && !isSeated(maker, ply % 2));
}

function adopt(next, isNewEntry) {
  state = { ...next, makers: upTo(next.moves.length).map((ply) => next.makers[ply] ?? null) };
  const kept = { seed: state.seed, played: state.played, makers: state.makers };
  const moved = address() !== location.search;
  try {
    if (moved && isNewEntry) history.pushState(kept, "", address());
    else if (moved || state.seed !== history.state?.seed) history.replaceState(kept, "", address());
  } catch {
    // A sandboxed frame or a file preview may not change its address. The game goes on without.
  }
  listener();
}

// Changes the game at hand.
export function change(values) {
  adopt({ ...state, ...values }, false);
}

// Starts another game, in its own history entry, so that Back returns to this one.
export function begin(values) {
  adopt({ ...state, ...VISIT, moves: "", at: null, paused: false, seed: newSeed(), ...values }, true);
}

export function onChange(callback) {
  listener = callback;
  addEventListener("popstate", () => adopt(fromAddress(), false));
}
