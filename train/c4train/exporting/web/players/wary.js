// Keeps a sequence agent out of the games that it has lost, and out of their traps.

import { BOTS, BOT_WIN } from "./bots.js";
import { Position } from "./rules.js";

export class Wariness {
  constructor(board, { lost, lookout, trap_moves, traps_at_once }) {
    Object.assign(this, { lookout, trapMoves: trap_moves, trapsAtOnce: traps_at_once });
    this.lostWith = new Map(); // by position, its own columns in lost games
    this.beatenBy = new Map(); // ... and the winner's
    this.traps = new Map(); // by the winner's discs, its next columns
    const position = new Position(board);
    for (const game of lost) {
      this.remember(position, game);
      this.remember(
        position,
        game.map((column) => board.columns - 1 - column),
      );
    }
  }

  remember(position, game) {
    const note = (map, key, value) => map.set(key, [...(map.get(key) ?? []), value]);
    game.forEach((column, ply) => {
      const isOwnMove = (game.length - ply) % 2 === 0;
      const toCome = game.filter((_, later) => later > ply && (later - ply) % 2 === 1);
      note(isOwnMove ? this.lostWith : this.beatenBy, position.key(), column);
      if (isOwnMove && toCome.length <= this.trapMoves) note(this.traps, opposingDiscs(position), toCome);
      position.play(column);
    });
    while (position.plies) position.undo();
  }

  // The agent's own scores, with -Infinity for the columns that it keeps out of.
  restricted(position, scores) {
    const traps = (this.traps.get(opposingDiscs(position)) ?? []).slice(-this.trapsAtOnce);
    const lostWith = this.lostWith.get(position.key()) ?? [];
    if (!traps.length && !lostWith.length) return scores;
    const start = position.plies;
    const asRecorded = () => new Set(this.beatenBy.get(position.key()));
    const attacks = traps.map((trap) => () => trap.slice((position.plies - start) >> 1).slice(0, 1));
    const legal = position.everyColumn.filter((column) => position.isOpen(column));
    const waysOut = this.soundColumns(position).filter((column) => !this.loses(position, column, asRecorded));
    const safe = waysOut.filter((column) => !attacks.some((attack) => this.loses(position, column, attack)));
    const untried = legal.filter((column) => !lostWith.includes(column));
    const allowed = [safe, waysOut, untried, legal].find((columns) => columns.length);
    const isOverruled = allowed.every((column) => scores[column] === -Infinity); // its guide insists on a lost block
    return scores.map((score, column) => (!allowed.includes(column) ? -Infinity : isOverruled ? 0 : score));
  }

  // Whether the columns that `attack` gives win after this move, whichever sound moves follow it.
  loses(position, column, attack) {
    const isLost = () =>
      position.isWon() ||
      (!position.isFull() && this.soundColumns(position).every((way) => this.loses(position, way, attack)));
    const wins = (reply) => position.isOpen(reply) && position.after(reply, isLost);
    return position.after(column, () => !position.isOver() && [...attack()].some(wins));
  }

  soundColumns(position) {
    const scores = BOTS[this.lookout.kind](position, this.lookout.settings);
    return position.everyColumn.filter((column) => scores[column] > -BOT_WIN / 2);
  }
}

// The ply, and how many discs the side that is not to move has in each column.
function opposingDiscs({ plies, side, owners, stride, everyColumn }) {
  const inColumn = (column) => owners.subarray(column * stride, (column + 1) * stride);
  return [plies, ...everyColumn.map((column) => inColumn(column).filter((owner) => owner === 1 - side).length)].join();
}
