// Hands the learner its finished games. Only the server knows when a game is over, and it may be away. So the browser
// stores a game after each move, until the server has said that the game goes on or has recorded it.

import { known, need } from "./answers.js";
import { LEARNER } from "./seats.js";
import { turnsFrom, wasSeen } from "./state.js";

const inMemory = new Map(); // in place of a storage that the browser forbids

const keyOf = (offers) => `games for ${offers.learner_folder}`;

function stored(offers) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(offers))) ?? [];
  } catch {
    return inMemory.get(keyOf(offers)) ?? [];
  }
}

function store(offers, games) {
  try {
    localStorage.setItem(keyOf(offers), JSON.stringify(games));
  } catch {
    inMemory.set(keyOf(offers), games);
  }
}

// The learner's seats are those in which it made every move, whoever sits there now.
function gameToRecord({ board, moves, makers }) {
  const isItsOwn = (seat) => seat < moves.length && turnsFrom(seat, moves).every((ply) => makers[ply]?.name === LEARNER);
  const unseen = makers.filter((maker) => !wasSeen(maker)).length;
  return { board, moves, learner_seats: [0, 1].filter(isItsOwn), unseen };
}

export function keepForLearner(state, offers) {
  const game = gameToRecord(state);
  if (offers.learner_folder && game.learner_seats.length) store(offers, [...stored(offers), game]);
}

// Each stored game on one of this server's boards, and whether the server is done with it.
export function deliveries(offers) {
  const games = offers.learner_folder ? stored(offers) : [];
  return games
    .filter(({ board }) => offers.boards.includes(board))
    .map((game) => {
      const { answer } = need("state", { board: game.board, moves: game.moves });
      return { game, isDone: Boolean(answer?.finished ? need("record", game).answer : answer) };
    });
}

export function forgetDelivered({ deliveries, offers }) {
  const done = deliveries.filter(({ isDone }) => isDone).map(({ game }) => JSON.stringify(game));
  if (done.length) store(offers, stored(offers).filter((game) => !done.includes(JSON.stringify(game))));
}

// About a game that has just ended.
export function learningSentence(scene) {
  const game = gameToRecord(scene);
  const learned = known("record", game)?.answer?.learned;
  if (learned) return "The learner has recorded this game.";
  const wasSeated = scene.seats.some((seat) => seat.id === LEARNER) && wasSeen(scene.makers.at(-1));
  const isRefused = learned === false || (wasSeated && !game.learner_seats.length);
  return isRefused ? "Not recorded: the learner didn't make all its side's moves." : "";
}
