// What a person can do. Each action looks at the scene and changes the state.

import { isMistake } from "./review.js";
import { undone } from "./scene.js";
import { nameInLinks } from "./seats.js";
import { PERSON, begin, change } from "./state.js";

export function play({ playable, game, moves }, column) {
  if (playable && game.answer.discs[0][column - 1] === 0)
    change({ moves: moves + column, played: true, paused: false });
}

export function newGame({ watching }, values = {}) {
  begin({ paused: watching, ...values }); // two players wait for Start
}

export function undo(scene) {
  const length = undone(scene);
  if (length === null) return;
  const step = scene.finished ? begin : change; // a finished game stays in the history
  step({ moves: scene.moves.slice(0, length), at: null, paused: scene.watching });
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

export function tune({ tunings, offers }, index, key, text) {
  const value = text === String(offers.tuning[key]) ? null : text;
  change({ tunings: tunings.with(index, { ...tunings[index], [key]: value }) });
}
