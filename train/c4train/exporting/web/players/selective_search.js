// c4env's selective search, step for step, so that the same effort gives the same scores.
//
// A move that looks worse than the best gets less depth, and is searched again in full if it turns out to matter. The
// search deepens until it has valued `effort` positions.

import { Negamax } from "./negamax.js";
import { INFINITY, LEARNED, UNIT, WIN, asScores, rootValues } from "./outcomes.js";
import { firstOf, has, isSingle } from "./rules.js";

const MARGIN = Math.trunc(0.4 * UNIT); // each such gap in value costs a move one ply of depth
const DECIDED = 3 * UNIT; // beyond this output a game is as good as over
const TO_THE_END = 2 ** 30 - 1; // the depth of a result that rests on no learned value
// The fields of a node. Its moves follow, best first, each packed as `output * CHOICES + column`.
const [HASH, CHECK, DEPTH, LOWER, UPPER, FAVOURITE, COUNT, MOVES] = [0, 1, 2, 3, 4, 5, 6, 7];
const CHOICES = 16;

export function selectiveScores(position, network, effort) {
  const search = new SelectiveSearch(position, network, effort);
  if (position.safe() & ~position.wins(position.side)) search.deepen();
  return asScores(rootValues(position, (column) => search.values[column]));
}

class SelectiveSearch extends Negamax {
  constructor(position, network, effort) {
    const rows = (effort >> 1) + 3; // a node values two positions or more
    super(position, network);
    this.effort = effort;
    this.rootPlies = position.plies;
    this.width = MOVES + position.columns;
    this.nodes = new Float64Array(rows * this.width); // the first is not used
    this.slots = new Int32Array(1 << (32 - Math.clz32(rows + (rows >> 2)))); // a hash table of where nodes start
    this.values = new Float64Array(position.columns); // of the moves at the root
    this.newest = this.valued = 0;
    this.guesses = 0; // uses of a learned value in place of a search
  }

  isSpent() {
    return this.valued > this.effort;
  }

  deepen() {
    for (let depth = 1; depth === 1 || (this.guesses && !this.isSpent()); depth++) {
      this.guesses = 0;
      this.value(depth, -INFINITY, INFINITY);
    }
  }

  // Where the position's node starts. A new one has its moves valued and ranked.
  nodeOf(moves) {
    const { position, network, nodes, slots } = this;
    let slot = position.hash & (slots.length - 1);
    for (; slots[slot]; slot = (slot + 1) & (slots.length - 1)) {
      if (nodes[slots[slot] + HASH] !== position.hash || nodes[slots[slot] + CHECK] !== position.check) continue;
      this.valued++;
      return slots[slot];
    }
    const node = (slots[slot] = this.newest += this.width);
    network.prepare(position);
    let count = 0;
    for (let column = 0; column < position.columns; column++) {
      if (!has(moves, column)) continue;
      const move = network.moveOutput(position, column) * CHOICES + column;
      let at = node + MOVES + count++;
      for (; at > node + MOVES && move > nodes[at - 1]; at--) nodes[at] = nodes[at - 1];
      nodes[at] = move;
    }
    nodes[node + HASH] = position.hash;
    nodes[node + CHECK] = position.check;
    nodes[node + COUNT] = count;
    this.valued += count;
    return node;
  }

  // The mover's value, or outside (alpha, beta) a bound on it. Once the effort is spent it means nothing.
  value(depth, alpha, beta) {
    const { position, nodes } = this;
    if (position.isFull()) return 0;
    const moves = position.safe();
    const isRoot = position.plies === this.rootPlies;
    if (!moves) return position.plies + 2 - WIN;
    if (isSingle(moves) && !isRoot) return this.moveValue(firstOf(moves), depth, alpha, beta);
    const node = this.nodeOf(moves);
    const lower = nodes[node + LOWER];
    const upper = nodes[node + UPPER];
    if (nodes[node + DEPTH] >= depth && (lower >= beta || upper <= alpha || lower === upper)) {
      if (nodes[node + DEPTH] !== TO_THE_END) this.guesses++;
      return lower >= beta ? lower : upper;
    }

    const { guesses } = this;
    const first = nodes[node + FAVOURITE] | 0; // the best in the node's last search
    const bestOutput = Math.floor(nodes[node + MOVES] / CHOICES);
    let best = -INFINITY;
    let favourite = first;
    for (let tried = 0; tried < nodes[node + COUNT]; tried++) {
      const rank = tried === 0 ? first : tried <= first ? tried - 1 : tried;
      const output = Math.floor(nodes[node + MOVES + rank] / CHOICES);
      const column = (nodes[node + MOVES + rank] - output * CHOICES) | 0;
      const floor = Math.max(alpha, isRoot ? best - 1 : best); // the root must tell a tie from a worse move
      const behind = tried ? bestOutput - output : 0;
      const gap = Math.max(behind, Math.min(floor, DECIDED) - output, output - Math.max(beta, -DECIDED));
      const reduction = Math.floor(gap / MARGIN) | 0;
      let value = output;
      let isGuess = depth - reduction <= 1;
      if (!isGuess && !this.isSpent()) value = this.moveValue(column, depth - 1 - reduction, floor, beta);
      if (reduction && depth > 1 && floor < value && value < beta && !this.isSpent()) {
        value = this.moveValue(column, depth - 1, floor, beta);
        isGuess = false;
      }
      if (depth > 1 && this.isSpent()) return 0;
      if (isGuess) this.guesses++;
      if (isRoot) this.record(column, value, best);
      if (value > best && value > alpha) favourite = rank;
      best = Math.max(best, value);
      if (best >= Math.min(beta, LEARNED)) break;
    }

    const isProven = Math.abs(best) >= LEARNED;
    if (isProven) this.guesses = guesses;
    nodes[node + DEPTH] = this.guesses === guesses ? TO_THE_END : depth;
    nodes[node + FAVOURITE] = favourite;
    nodes[node + LOWER] = best > alpha || isProven ? best : -INFINITY;
    nodes[node + UPPER] = best < beta || isProven ? best : INFINITY;
    return best;
  }

  // A new best move at the root outranks whatever shallower searches made of the others, unless they tied with it.
  record(column, value, best) {
    const { values } = this;
    if (value > Math.max(best, -LEARNED)) {
      const tie = best === -INFINITY && value < LEARNED ? values[column] : INFINITY;
      values.set(values.map((other) => (other === tie ? value : Math.min(other, value - 1))));
    }
    values[column] = value;
  }
}
