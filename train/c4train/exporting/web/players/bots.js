// The bots that can guide a sequence agent. Each gives the very scores that it gives in c4env.

import { firstOf, has, isSingle } from "./rules.js";

export const BOT_WIN = 999_999;
const BLOCK = 499_999;
const UNIT = 1e6; // alpha-beta's values are whole millionths, so that ties are exact
const WIN = 1e6 * UNIT; // less one unit for each ply up to the winning move

export const BOTS = { tactical, lines, alphabeta };

function tactical(position) {
  const [wins, blocks] = [position.wins(position.side), position.wins(1 - position.side)];
  return position.scored((column) => (has(wins, column) ? 2 : has(blocks, column) ? 1 : 0));
}

// A move's worth by the lines through it, less a fraction of the best reply's.
function lines(position, { depth, fraction, made, blocked, block_first }) {
  const { connect, counts } = position;

  function moveScore(column, depth) {
    const { side } = position;
    if (position.completes(position.landing(column), side)) return BOT_WIN;
    let base = 0;
    for (const line of position.linesThrough[position.landing(column)]) {
      const [own, theirs] = [counts[2 * line + side], counts[2 * line + 1 - side]];
      if (!theirs) base += made[connect - 1 - own];
      if (!own) base += blocked[connect - 1 - theirs];
    }
    if (depth === 1) return base;
    const bestReply = () => Math.max(...position.scored((reply) => moveScore(reply, depth - 1)));
    return position.after(column, () => (position.isFull() ? base : base - fraction * bestReply()));
  }

  const tactics = tactical(position);
  return position.scored((column) => (block_first && tactics[column] === 1 ? BLOCK : moveScore(column, depth)));
}

// Maximin over open runs of discs.
function alphabeta(position, { depth, quiescence, runs }) {
  const winAt = (ply) => WIN - ply * UNIT;

  // The balance of runs, once forced play has been followed.
  function quietValue(ply) {
    const { side } = position;
    if (ply < depth + quiescence) {
      const blocks = position.wins(1 - side);
      if (position.wins(side)) return winAt(ply + 1);
      if (isSingle(blocks)) return -position.after(firstOf(blocks), () => quietValue(ply + 1));
      if (blocks) return -winAt(ply + 2);
    }
    return worthOfRuns(position, side, runs) - worthOfRuns(position, 1 - side, runs);
  }

  function value(ply, alpha, beta) {
    if (position.isFull()) return 0;
    if (ply === depth) return quietValue(ply);
    if (position.wins(position.side)) return winAt(ply + 1);
    const moves = ply + 1 < depth || quiescence > 0 ? position.safe() : position.open();
    let best = -winAt(ply + 2);
    for (const column of position.centreFirst) {
      if (!has(moves, column)) continue;
      best = Math.max(best, -position.after(column, () => value(ply + 1, -beta, -Math.max(alpha, best))));
      if (best >= beta) break;
    }
    return best;
  }

  const wins = position.wins(position.side);
  return position.scored(
    (column) => (has(wins, column) ? winAt(1) : -position.after(column, () => value(1, -Infinity, Infinity))) / UNIT,
  );
}

// Of the maximal runs that can still grow into a line. `runs` has the worth of one that lacks 1, 2 and 3 discs.
function worthOfRuns({ lines, counts, owners, connect, stride, size }, side, runs) {
  const steps = [1, stride, stride + 1, stride - 1];
  const growing = new Uint8Array(size); // by cell: a bit for each direction in which its disc lies in an open line
  lines.forEach((cells, line) => {
    if (!counts[2 * line + side] || counts[2 * line + 1 - side]) return;
    const direction = 1 << steps.indexOf(cells[1] - cells[0]);
    for (const cell of cells) if (owners[cell] === side) growing[cell] |= direction;
  });
  let total = 0;
  for (let cell = 0; cell < size; cell++) {
    for (let direction = 0; growing[cell] >> direction; direction++) {
      const step = steps[direction];
      if (!has(growing[cell], direction) || (cell >= step && has(growing[cell - step], direction))) continue;
      let length = 1;
      while (cell + length * step < size && has(growing[cell + length * step], direction)) length++;
      total += runs[connect - length - 1] ?? 0;
    }
  }
  return total;
}
