// What a person can do. Each action looks at the scene and changes the state.

import { retry } from "./answers.js";
import { keepForLearner } from "./learning.js";
import { linkToSend } from "./links.js";
import { undone } from "./scene.js";
import { boardLabel, nameInLinks } from "./seats.js";
import { isMistake } from "./solving.js";
import { PERSON, begin, change } from "./state.js";

// What was said about a link or a paste ends when the person goes on with the game.
const GOING_ON = { notice: null, draft: null, pasteFault: "" };

export function play(scene, column) {
  const isOpen = scene.playable && scene.game.answer.discs[0][column - 1] === 0;
  if (isOpen) moveOn(scene, scene.moves + scene.marks[column - 1]);
}

// The side to move has made its move. A player whose scores can't be asked for again gives its `opinion` with it.
export function moveOn({ board, mover, makers: earlier, seed, offers }, moves, opinion) {
  const makers = [...earlier, { ...mover.maker, seed, opinion }];
  keepForLearner({ board, moves, makers }, offers);
  change({ moves, makers, at: null, paused: false, hinted: null, ...(!mover.isBot && GOING_ON) });
}

export function newGame({ watching }, values = {}) {
  begin({ paused: watching, ...values }); // two players wait for Start
}

export function resize(scene, board) {
  const isUnderWay = scene.moves && !scene.finished;
  if (isUnderWay && !confirm(`Leave this game, and start a new one on ${boardLabel(board)}?`)) change({});
  else newGame(scene, { board, notice: "" });
}

export function undo(scene) {
  const length = undone(scene);
  if (length === null) return;
  const step = scene.finished ? begin : change; // a finished game stays in the history
  step({ moves: scene.moves.slice(0, length), at: null, paused: scene.watching, ...GOING_ON });
}

// After the end, this is a rematch.
export function swap(scene) {
  const swapped = { players: [...scene.players].reverse(), tunings: [...scene.tunings].reverse() };
  if (scene.finished) newGame(scene, swapped);
  else change({ ...swapped, paused: scene.watching, notice: null });
}

export function pause({ paused }) {
  change({ paused: !paused, at: null });
}

export function hint({ moves, playable, hint }) {
  if (hint?.error) retry();
  else if (playable) change({ hinted: moves, at: null });
}

export function solve({ moves, solving }) {
  change({ solving: solving === moves ? null : moves });
}

export function paste(text) {
  change({ pasted: text, pasteFault: "" });
}

// The link is also put in the box, from where it can be copied by hand if the browser allows nothing else.
export async function copyLink(box) {
  const link = linkToSend();
  change({ draft: link, pasteFault: "" });
  try {
    await navigator.clipboard.writeText(link);
    change({ copied: link });
  } catch {
    box.focus();
    box.select();
  }
}

// The last move of an unfinished game can be reviewed like any other. One step further, the game goes on.
export function goTo({ moves, finished }, ply) {
  change({ at: ply > moves.length - Number(finished) ? null : Math.max(0, ply) });
}

// Nobody changes sides. So a person's own move is taken back, to be tried again.
export function branch(scene) {
  const { moves, ply, mover, review, watching } = scene;
  const isOwnMove = !watching && undone(scene, ply) === ply - 1;
  const isRetried = isOwnMove && (mover.isBot || isMistake(review?.[ply - 1]));
  begin({ moves: moves.slice(0, isRetried ? ply - 1 : ply), paused: watching });
}

// Whichever seat was changed, a player that is to move waits, since the person may be still setting up.
export function seat({ players, offers, moves }, index, id) {
  const next = players.with(index, nameInLinks(id, offers));
  change({ players: next, paused: next[moves.length % 2] !== PERSON, notice: null });
}

// The player waits until the field is left, since 1 may be the start of 10.
export function tune({ tunings, offers }, index, key, text) {
  const value = text === String(offers.tuning[key]) ? null : text;
  change({ tunings: tunings.with(index, { ...tunings[index], [key]: value }), editing: index });
}
