// What a person can do. Each action looks at the scene and changes the state.

import { isTyping } from "./dom.js";
import { undone } from "./scene.js";
import { boardLabel, nameInLinks } from "./seats.js";
import { isMistake } from "./solving.js";
import { PERSON, begin, change, linked } from "./state.js";

const LINK = /^\s*\S*?(\?(?:\S*&)?moves=[^\s#]*)\S*\s*$/;

export function play(scene, column) {
  const isOpen = scene.playable && scene.game.answer.discs[0][column - 1] === 0;
  if (isOpen) moveOn(scene, scene.moves + scene.marks[column - 1]);
}

// The side to move has made its move.
export function moveOn({ mover, makers, seed, pasteFault }, moves) {
  const maker = mover.isBot ? { ...mover.maker, seed } : null;
  change({ moves, makers: [...makers, maker], played: true, paused: false, pasteFault: isTyping() ? pasteFault : "" });
}

export function newGame({ watching }, values = {}) {
  begin({ paused: watching, ...values }); // two players wait for Start
}

export function resize(scene, board) {
  const isUnderWay = scene.moves && !scene.finished;
  if (isUnderWay && !confirm(`Leave this game, and start a new one on ${boardLabel(board)}?`)) change({});
  else newGame(scene, { board });
}

export function undo(scene) {
  const length = undone(scene);
  if (length === null) return;
  const step = scene.finished ? begin : change; // a finished game stays in the history
  step({ moves: scene.moves.slice(0, length), at: null, paused: scene.watching, pasteFault: "" });
}

// After the end, this is a rematch.
export function swap(scene) {
  const swapped = { players: [...scene.players].reverse(), tunings: [...scene.tunings].reverse() };
  if (scene.finished) newGame(scene, swapped);
  else change({ ...swapped, paused: scene.watching });
}

export function pause({ paused }) {
  change({ paused: !paused, at: null });
}

export function hint({ moves }) {
  change({ hinted: moves });
}

export function solve({ moves, solving }) {
  change({ solving: solving === moves ? null : moves });
}

// A link brings its board and players along. Like any pasted game, it is there to be looked at.
export function paste(text) {
  const query = text.match(LINK)?.[1];
  if (!query) return change({ pasted: text, pasteFault: "" });
  const link = linked(query);
  begin({ ...link, paused: link.players[link.moves.length % 2] !== PERSON });
}

export function goTo({ moves }, ply) {
  change({ at: ply < moves.length ? Math.max(0, ply) : null });
}

// Nobody changes sides. So a person's own move is taken back, to be tried again.
export function branch({ moves, ply, seats, mover, review, watching }) {
  const isOwnMove = ply > 0 && !seats[(ply - 1) % 2].isBot;
  const isRetried = isOwnMove && (mover.isBot || isMistake(review?.[ply - 1]));
  begin({ moves: moves.slice(0, isRetried ? ply - 1 : ply), paused: watching });
}

// A player that is chosen for the side to move waits, since the person may be still setting up.
export function seat({ players, offers, moves }, index, id) {
  const next = players.with(index, nameInLinks(id, offers));
  const paused = !next.includes(PERSON) || (id !== PERSON && moves.length % 2 === index);
  change({ players: next, paused, played: false });
}

// The player waits until the field is left, since 1 may be the start of 10.
export function tune({ tunings, offers }, index, key, text) {
  const value = text === String(offers.tuning[key]) ? null : text;
  change({ tunings: tunings.with(index, { ...tunings[index], [key]: value }), editing: index });
}
