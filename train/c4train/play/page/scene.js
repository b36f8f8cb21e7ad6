// A scene is the state together with all that has been answered about it so far. Making one asks for the rest.

import { need } from "./answers.js";
import { sizeOf } from "./board.js";
import { columnOf } from "./marks.js";
import { LEARNER, isReady, madeBy, seated } from "./seats.js";
import { isMistake, reviewOf } from "./solving.js";

// The least milliseconds before a player's move shows.
const PACE = { playing: 250, watching: 600, reading: 1500 };

export function sceneOf(state, offers) {
  const { board, moves } = state;
  const seats = [0, 1].map((index) => seated(index, state, offers));
  const ply = state.at ?? moves.length;
  const game = need("state", { board, moves });
  const finished = Boolean(game.answer?.finished);
  const scene = {
    ...state,
    offers,
    marks: sizeOf(board).marks,
    seats,
    ply,
    game,
    finished,
    mover: seats[ply % 2],
    lastMaker: madeBy(ply - 1, state, offers),
    watching: seats.every((seat) => seat.isBot),
    live: Boolean(game.answer) && !finished && state.at === null,
    reviewing: Boolean(game.answer) && (finished || state.at !== null),
    paste: state.pasted === null ? {} : need("read", { board, text: state.pasted }),
  };
  scene.playable = scene.live && !scene.mover.isBot;
  scene.recorded = recorded(scene);
  scene.thoughts = state.thinking ? thoughts(scene) : null;
  scene.reply = reply(scene);
  scene.review = scene.reviewing && offers.has_solver ? reviewOf(state) : undefined;
  scene.alternatives = alternatives(scene);
  scene.hint = scene.playable && state.hinted === moves ? need("hint", { board, moves }).answer : undefined;
  return scene;
}

// A move and the thoughts on it are the same question, so that a player that uses chance shows what it played by.
function questionAt({ board, moves, seed }, ply, seat) {
  return { board, moves: moves.slice(0, ply), ...(seat && { ...seat.question, seed: (seat.seed ?? seed) + ply }) };
}

// The thinking on show is about the last move if a player made it or it is under review, and otherwise about the next.
// A move belongs to the player and the settings that made it, whoever sits there now.
function thoughts(scene) {
  const { seats, ply, moves, reviewing, game, lastMaker } = scene;
  const isAboutLast = ply > 0 && (reviewing || lastMaker !== null);
  const before = isAboutLast ? ply - 1 : ply;
  const thinker = lastMaker ?? [seats[before % 2], ...seats].find(isReady);
  const isDue = game.answer || (isAboutLast && game.request);
  return {
    before,
    thinker,
    chosen: isAboutLast ? columnOf(moves[before]) + 1 : null,
    ...(isDue && need("thoughts", questionAt(scene, before, thinker))),
  };
}

// The solver's verdicts on the other columns, where the move under review was a mistake.
function alternatives(scene) {
  const { review, at, thoughts } = scene;
  if (at === null || !isMistake(review?.[at - 1])) return undefined;
  return (thoughts ?? need("thoughts", questionAt(scene, at - 1))).answer;
}

function reply(scene) {
  const { live, mover, paused, editing, watching, thoughts, ply } = scene;
  if (!live || paused || editing === ply % 2 || !isReady(mover)) return null;
  if (watching && thoughts?.request) return {}; // the last move's thinking is shown first
  const pace = !watching ? PACE.playing : thoughts ? PACE.reading : PACE.watching;
  return need("move", questionAt(scene, ply, mover), pace);
}

function recorded({ board, moves, finished, played, seats }) {
  const learner_seats = [0, 1].filter((index) => seats[index].id === LEARNER);
  return finished && played && learner_seats.length
    ? need("record", { board, moves, learner_seats }).answer
    : undefined;
}

// How many moves Undo leaves: those before a person's last. Null if there is none to take back.
export function undone({ moves, seats, watching }) {
  for (let length = moves.length - 1; length >= 0; length--) {
    if (watching || !seats[length % 2].isBot) return length;
  }
  return null;
}
