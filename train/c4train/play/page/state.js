// The page's one state. The address holds it, so a reload, a link or the browser's Back button restores it.

export const PERSON = "person";
export const SEATS = ["red", "blue"];
export const TUNING = ["depth", "one", "two", "three"];

// What belongs to this visit alone, and so stays out of the address.
const VISIT = {
  played: false, // the last move was made here, so a learner should learn from the game
  hinted: null, // the position for which a hint was asked
  pasted: null, // a text that is being read
  pasteFault: "", // why the last one was refused
  notice: "", // about a link or a paste that wasn't taken as it was
};
const newSeed = () => Math.floor(Math.random() * 2 ** 32);

export let state = fromAddress();
let listener = () => {};

function fromAddress() {
  const address = new URLSearchParams(location.search);
  const moves = (address.get("moves") ?? "").trim();
  const at = Number.parseInt(address.get("at"));
  // A setting with no seat in its name, such as depth=6, is for both seats.
  const tuningOf = (seat) =>
    Object.fromEntries(TUNING.map((key) => [key, address.get(`${seat}_${key}`) ?? address.get(key)]));
  return {
    moves,
    at: at >= 0 && at < moves.length ? at : null, // how many moves are on show; null is all of them
    board: address.get("board") || (address.has("moves") ? "7x6" : null),
    players: [address.get("red") || PERSON, address.get("blue") || null],
    tunings: SEATS.map(tuningOf), // as typed; null is the usual value
    thinking: address.has("thinking"),
    paused: address.has("paused"),
    ...VISIT,
    seed: newSeed(), // of the players' random choices
    ...history.state,
  };
}

function address() {
  const { moves, board, players, tunings, at, thinking, paused } = state;
  const entries = [
    ...Object.entries({ moves, board, red: players[0], blue: players[1] }),
    ...SEATS.flatMap((seat, index) => TUNING.map((key) => [`${seat}_${key}`, tunings[index][key]])),
    ...Object.entries({ at, thinking: thinking ? 1 : null, paused: paused ? 1 : null }),
  ];
  return `?${new URLSearchParams(entries.filter(([, value]) => value !== null))}`;
}

function adopt(next, isNewEntry) {
  state = next;
  const kept = { seed: state.seed, played: state.played };
  const moved = address() !== location.search;
  if (moved && isNewEntry) history.pushState(kept, "", address());
  else if (moved || state.seed !== history.state?.seed) history.replaceState(kept, "", address());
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
