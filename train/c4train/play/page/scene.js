// A scene is the state together with all that has been answered about it so far. Making one asks for the rest.

import { need } from "./answers.js";
import { sizeOf } from "./board.js";
import { deliveries } from "./learning.js";
import { readPaste } from "./links.js";
import { columnOf } from "./marks.js";
import { isReady, madeBy, seated } from "./seats.js";
import { isMistake, reviewOf } from "./solving.js";
import { PERSON, wasSeen } from "./state.js";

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
    live: Boolean(game.answer) && !finished && ply === moves.length,
    reviewing: Boolean(game.answer) && (finished || state.at !== null),
    paste: readPaste(state, offers),
    deliveries: deliveries(offers),
  };
  scene.playable = scene.live && !scene.mover.isBot;
  scene.thoughts = state.thinking ? thoughts(scene) : null;
  scene.reply = reply(scene);
  scene.review = scene.reviewing && offers.has_solver ? reviewOf(state) : undefined;
  scene.better = isMistake(scene.review?.[state.at - 1]) ? need("better", questionAt(scene, ply - 1)) : undefined;
  scene.hint = scene.playable && state.hinted === moves ? need("hint", { board, moves }) : undefined;
  return scene;
}

// A move and the thoughts on it are the same question, so that a player that uses chance shows what it played by.
function questionAt({ board, moves, seed }, ply, seat) {
  return { board, moves: moves.slice(0, ply), ...(seat && { ...seat.question, seed: (seat.seed ?? seed) + ply }) };
}

// The thinking on show is about the last move if a player made it or it is under review, and otherwise about the next.
// A move belongs to the player and the settings that made it, whoever sits there now.
function thoughts(scene) {
  const { seats, ply, moves, makers, reviewing, game, lastMaker } = scene;
  const isAboutLast = ply > 0 && (reviewing || lastMaker !== null);
  const before = isAboutLast ? ply - 1 : ply;
  const thinker = lastMaker ?? [seats[before % 2], ...seats].find(isReady);
  const isDue = game.answer || (isAboutLast && game.request);
  const entry = isDue ? need("thoughts", questionAt(scene, before, thinker)) : {};
  const [answer, maker] = [entry.answer ?? entry.soFar, lastMaker && makers[before]];
  return {
    before,
    thinker,
    chosen: isAboutLast ? columnOf(moves[before]) + 1 : null,
    isAskedLater: isAboutLast && !wasSeen(maker), // so these may not be scores that anyone played by
    request: entry.request,
    answer: answer && { ...answer, ...maker?.opinion },
  };
}

function reply(scene) {
  const { live, at, mover, paused, editing, watching, thoughts, ply } = scene;
  if (!live || at !== null || paused || editing === ply % 2 || !isReady(mover)) return null;
  if (watching && thoughts?.request && !thoughts.answer) return {}; // the last move's thinking is shown first
  const pace = !watching ? PACE.playing : thoughts ? PACE.reading : PACE.watching;
  return need("move", questionAt(scene, ply, mover), pace);
}

// How many of the first `plies` moves Undo leaves: those before a person's last. Null if there is none to take back,
// or if a player has since taken that side. A move by nobody known counts as made by whoever sits there.
export function undone({ moves, makers, seats, watching }, plies = moves.length) {
  for (let ply = plies - 1; ply >= 0; ply--) {
    const { isBot } = seats[ply % 2];
    if (watching) return ply;
    if (makers[ply] ? makers[ply].name === PERSON : !isBot) return isBot ? null : ply;
  }
  return null;
}
