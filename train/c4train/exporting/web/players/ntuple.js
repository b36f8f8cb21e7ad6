// An n-tuple network: it adds up one learned entry for each of many small patterns of cells.
//
// A position's `places` say which entries those are. A disc changes only the places of the patterns that cover it, so
// the moves of one position share most of their sum. The outputs are c4env's to the last bit, which a proof relies on.

import { UNIT } from "./outcomes.js";

const LANES = 8; // the numbers in an entry that is a vector
const MAX_OUTPUT = 2 ** 31;
const { fround } = Math;

export class Network {
  constructor({ scale }, { origins, steps, entries, heads, threat_tables }) {
    const half = (array, side) => array.subarray((side * array.length) / 2, ((side + 1) * array.length) / 2);
    this.scale = scale;
    this.entries = [0, 1].map((side) => half(entries, side));
    this.heads = [0, 1].map((side) => half(heads, side)); // by unit: bias, 8 weights, output weight
    this.hasVectors = heads.length > 0;
    this.threatTables = threat_tables; // by a column's lowest empty cell: first place, and cells covered
    this.changes = [0, 1].map((side) => changesByCell(half(steps, side), origins.length));
    this.places = Int32Array.from(origins);
    this.located = []; // the cells of the moves that `places` stand for
    this.shared = new Int32Array(LANES); // the sum at `places`
    this.total = new Int32Array(LANES);
    this.added = new Int32Array(origins.length + threat_tables.length);
    this.removed = new Int32Array(origins.length);
    this.terms = new Float32Array(LANES);
  }

  // Comes before `moveOutput` is asked about a position.
  prepare(position) {
    const { located } = this;
    let same = 0;
    while (same < located.length && same < position.plies && located[same] === position.played[same]) same++;
    while (located.length > same) this.shift(located.pop(), located.length & 1, -1);
    for (; same < position.plies; same++) {
      located.push(position.played[same]);
      this.shift(position.played[same], same & 1, 1);
    }
    this.shared.fill(0);
    this.add(this.shared, this.entries[1 - position.side], this.places, this.places.length, 1);
  }

  shift(cell, side, sign) {
    const changes = this.changes[side][cell];
    for (let i = 0; i < changes.length; i += 2) this.places[changes[i]] += sign * changes[i + 1];
  }

  // What a move is worth to its maker, without search.
  moveOutput(position, column) {
    if (position.plies + 1 === position.played.length) return 0;
    const { side } = position;
    const { added, removed, places, total } = this;
    const changes = this.changes[side][position.landing(column)];
    const count = changes.length >> 1;
    for (let i = 0; i < count; i++) {
      removed[i] = places[changes[2 * i]];
      added[i] = removed[i] + changes[2 * i + 1];
    }
    const threats = this.threatTables.length ? this.locateThreats(position, column, count) : 0;
    for (let lane = 0; lane < LANES; lane++) total[lane] = this.shared[lane];
    this.add(total, this.entries[1 - side], added, count + threats, 1);
    this.add(total, this.entries[1 - side], removed, count, -1);
    return 0 - (this.hasVectors ? this.headOutput(this.heads[1 - side]) : Math.imul(total[0], this.scale));
  }

  // After a move, one more place for each column: by its height, and by both sides' threats in it.
  locateThreats(position, move, start) {
    position.play(move);
    const { side, columns, threats } = position;
    for (let column = 0; column < columns; column++) {
      const lowest = position.landing(column);
      const cells = this.threatTables[2 * lowest + 1];
      let entry = 0;
      for (let up = 0; up < cells; up++) {
        if (threats[2 * (lowest + up) + side]) entry |= 1 << (cells + up);
        if (threats[2 * (lowest + up) + 1 - side]) entry |= 1 << up;
      }
      this.added[start + column] = this.threatTables[2 * lowest] + entry;
    }
    position.undo();
    return columns;
  }

  // The lanes are written out so that their sums stay in registers.
  add(total, entries, places, count, sign) {
    let a = 0,
      b = 0,
      c = 0,
      d = 0,
      e = 0,
      f = 0,
      g = 0,
      h = 0;
    if (!this.hasVectors) for (let i = 0; i < count; i++) a = (a + entries[places[i]]) | 0;
    else {
      for (let i = 0; i < count; i++) {
        const at = places[i] << 3;
        a = (a + entries[at]) | 0;
        b = (b + entries[at | 1]) | 0;
        c = (c + entries[at | 2]) | 0;
        d = (d + entries[at | 3]) | 0;
        e = (e + entries[at | 4]) | 0;
        f = (f + entries[at | 5]) | 0;
        g = (g + entries[at | 6]) | 0;
        h = (h + entries[at | 7]) | 0;
      }
    }
    total[0] += Math.imul(sign, a);
    total[1] += Math.imul(sign, b);
    total[2] += Math.imul(sign, c);
    total[3] += Math.imul(sign, d);
    total[4] += Math.imul(sign, e);
    total[5] += Math.imul(sign, f);
    total[6] += Math.imul(sign, g);
    total[7] += Math.imul(sign, h);
  }

  input(lane) {
    return fround(Math.imul(this.total[lane], this.scale) / UNIT);
  }

  // One hidden layer, in 32-bit floats and in the order in which c4env adds.
  headOutput(head) {
    const a = this.input(0),
      b = this.input(1),
      c = this.input(2),
      d = this.input(3);
    const e = this.input(4),
      f = this.input(5),
      g = this.input(6),
      h = this.input(7);
    const { terms } = this;
    for (let lane = 0; lane < LANES; lane++) terms[lane] = 0;
    for (let at = 0, unit = 0; at < head.length; at += LANES + 2, unit++) {
      let sum = fround(head[at] + fround(head[at + 1] * a));
      sum = fround(sum + fround(head[at + 2] * b));
      sum = fround(sum + fround(head[at + 3] * c));
      sum = fround(sum + fround(head[at + 4] * d));
      sum = fround(sum + fround(head[at + 5] * e));
      sum = fround(sum + fround(head[at + 6] * f));
      sum = fround(sum + fround(head[at + 7] * g));
      sum = fround(sum + fround(head[at + 8] * h));
      terms[unit & 7] += fround(0.5 * (sum + Math.abs(sum)) * head[at + 9]); // a ReLU with no branch to mispredict
    }
    for (let half = LANES / 2; half; half >>= 1)
      for (let lane = 0; lane < half; lane++) terms[lane] += terms[lane + half];
    return Math.trunc(Math.max(-MAX_OUTPUT, Math.min(MAX_OUTPUT, fround(a + terms[0]) * UNIT)));
  }
}

// For each cell, the readings that a disc there changes, each followed by the change.
function changesByCell(steps, readings) {
  return Array.from({ length: steps.length / readings }, (_, cell) => {
    const row = [...steps.subarray(cell * readings, (cell + 1) * readings)];
    return Int32Array.from(row.flatMap((step, reading) => (step ? [reading, step] : [])));
  });
}
