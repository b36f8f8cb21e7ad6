// Alpha-beta to a fixed depth, on an n-tuple network's outputs. A forced move costs no depth.

import { Negamax } from "./negamax.js";
import { INFINITY, LEARNED, WIN, asScores, rootValues } from "./outcomes.js";
import { firstOf, has, isSingle } from "./rules.js";

const [HASH, CHECK, DEPTH, LOWER, UPPER, FIELDS] = [0, 1, 2, 3, 4, 5]; // of a remembered result

export function depthScores(position, network, depth) {
  if (depth === 1) {
    network.prepare(position);
    return asScores(rootValues(position, (column) => network.moveOutput(position, column)));
  }
  const search = new DepthSearch(position, network, depth);
  return asScores(rootValues(position, (column) => search.moveValue(column, depth - 1, -INFINITY, INFINITY)));
}

class DepthSearch extends Negamax {
  constructor(position, network, depth) {
    super(position, network);
    this.slots = 1 << Math.min(depth + 7, 19);
    this.memory = new Float64Array(FIELDS * this.slots);
  }

  // The mover's value: exact within (alpha, beta), and otherwise a bound. The mover has no win in one.
  value(depth, alpha, beta) {
    const { position, memory } = this;
    if (position.isFull()) return 0;
    const moves = position.safe();
    const soonestWin = WIN - position.plies - 3;
    const soonestLoss = position.plies + 4 - WIN;
    if (!moves) return position.plies + 2 - WIN;
    if (alpha >= soonestWin) return soonestWin;
    if (beta <= soonestLoss) return soonestLoss;
    if (isSingle(moves)) return this.moveValue(firstOf(moves), depth, alpha, beta);
    if (depth === 1) return this.bestOutput(moves, alpha, beta);

    // A result is reused only at its own depth, so that no value depends on what was searched before.
    const at = FIELDS * (position.hash & (this.slots - 1));
    if (memory[at + HASH] === position.hash && memory[at + CHECK] === position.check && memory[at + DEPTH] === depth) {
      if (memory[at + LOWER] >= beta || memory[at + LOWER] === memory[at + UPPER]) return memory[at + LOWER];
      if (memory[at + UPPER] <= alpha) return memory[at + UPPER];
    }
    let best = -INFINITY;
    for (const column of this.ranked(moves)) {
      const floor = Math.max(alpha, best);
      const ceiling = best > -INFINITY && depth > 2 ? floor + 1 : beta; // a later move is likely to be worse
      let value = this.moveValue(column, depth - 1, floor, ceiling);
      if (ceiling <= value && value < beta) value = this.moveValue(column, depth - 1, value - 1, beta);
      best = Math.max(best, value);
      if (best >= beta) break;
    }
    memory.set(
      [position.hash, position.check, depth, best > alpha ? best : -INFINITY, best < beta ? best : INFINITY],
      at,
    );
    return best;
  }

  bestOutput(moves, alpha, beta) {
    if (alpha >= LEARNED) return LEARNED; // only a proof would matter, and no output is one
    if (beta <= -LEARNED) return -LEARNED;
    const { position, network } = this;
    network.prepare(position);
    let best = -INFINITY;
    for (const column of position.centreFirst) {
      if (has(moves, column)) best = Math.max(best, network.moveOutput(position, column));
      if (best >= beta) break;
    }
    return best;
  }

  ranked(moves) {
    const { position, network } = this;
    network.prepare(position);
    const outputs = position.everyColumn.map((column) =>
      has(moves, column) ? network.moveOutput(position, column) : 0,
    );
    return position.centreFirst.filter((column) => has(moves, column)).sort((a, b) => outputs[b] - outputs[a]);
  }
}
