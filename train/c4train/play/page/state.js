// The page's one state. The address holds it, so a reload, a link or the browser's Back button restores it.

import { upTo } from "./dom.js";

export const PERSON = "person";
export const SEATS = ["red", "blue"];
export const TUNING = ["depth", "one", "two", "three"];

// What belongs to this visit alone, and so stays out of the address.
const VISIT = {
  hinted: null, // the position for which a hint was asked
  editing: null, // the seat whose settings are being typed
  solving: null, // the game whose review is to go on until all of it is solved
  draft: null, // the text in the Moves box, where that isn't the game
  copied: null, // the link that was last put on the clipboard
  pasted: null, // a text that is being read
  pasteFault: "", // why the last one was refused
  notice: null, // until the person goes on: how the game differs from what was asked for, besides any stand-in
};
const newSeed = () => Math.floor(Math.random() * 2 ** 32);

let state = fromAddress();
let listener = () => {};

export const currentState = () => state;

function fromAddress() {
  return { ...VISIT, notice: "", ...linked(location.search), ...history.state };
}

// Each move has a maker: null if that isn't known, or else the `name` of a person or a player, with its `tuning`.
// Anyone can write a link, so only the makers of moves that were made on this page are certain. They have the `seed`.
export const wasSeen = (maker) => maker?.seed !== undefined;

// The plies of one side's moves, from `first` on.
export const turnsFrom = (first, moves) => upTo(moves.length).filter((ply) => ply >= first && (ply - first) % 2 === 0);

// The part of the state that a link's query gives.
export function linked(query) {
  const address = new URLSearchParams(query);
  const moves = (address.get("moves") ?? "").trim();
  const [at, given] = ["at", "given"].map((key) => Number.parseInt(address.get(key)));
  const red = address.get("red") || PERSON;
  const players = [red, address.get("blue") || (red === PERSON ? null : PERSON)]; // null is the usual opponent
  // A setting with no seat in its name, such as depth=6, is for both seats.
  const tunings = SEATS.map((seat) =>
    Object.fromEntries(TUNING.map((key) => [key, address.get(`${seat}_${key}`) ?? address.get(key)])),
  );
  const makerOf = (ply) =>
    ply < given || [PERSON, null].includes(players[ply % 2])
      ? null
      : { name: players[ply % 2], tuning: tunings[ply % 2] };
  return {
    moves,
    makers: upTo(moves.length).map(makerOf),
    at: at >= 0 && at <= moves.length ? at : null, // the move under review, from 1; null is the game as it stands
    board: address.get("board") || null,
    namesGame: address.has("moves"),
    players,
    tunings, // as typed; null is the usual value
    thinking: address.has("thinking"),
    paused: address.has("paused"),
    seed: newSeed(), // of the players' random choices
  };
}

export function address() {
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
  const kept = { seed: state.seed, makers: state.makers };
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
