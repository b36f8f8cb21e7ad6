// The rules, on arrays, so that a board may have any number of cells.
//
// A cell is `column * (rows + 1) + row`, as c4env numbers its bits. A set of columns is a bit mask. A side is 0 for the
// first player and 1 for the second.

import { columnOf } from "./marks.js";

export const EMPTY = -1;

export const has = (columns, column) => ((columns >> column) & 1) === 1;
export const isSingle = (columns) => columns !== 0 && (columns & (columns - 1)) === 0;
export const firstOf = (columns) => 31 - Math.clz32(columns & -columns);

// One game, which a search plays on and takes back.
export class Position {
  constructor({ columns, rows, connect }, moves = "") {
    this.columns = columns;
    this.rows = rows;
    this.connect = connect;
    this.stride = rows + 1;
    this.size = columns * this.stride;
    this.everyColumn = Array.from({ length: columns }, (_, column) => column);
    this.centreFirst = [...this.everyColumn].sort(
      (a, b) => Math.abs(2 * a - columns + 1) - Math.abs(2 * b - columns + 1),
    );
    this.lines = linesOf(columns, rows, connect);
    this.linesThrough = Array.from({ length: this.size }, () => []);
    this.lines.forEach((cells, line) => cells.forEach((cell) => this.linesThrough[cell].push(line)));

    this.plies = 0;
    this.played = new Int32Array(columns * rows); // the cell of each move
    this.heights = new Int32Array(columns);
    this.owners = new Int8Array(this.size).fill(EMPTY);
    this.counts = new Uint8Array(2 * this.lines.length); // by line and side: its discs there
    this.gaps = Int32Array.from(this.lines, (cells) => cells.reduce((a, b) => a + b)); // by line: its empty cells' sum
    this.threats = new Uint8Array(2 * this.size); // by cell and side: the lines that lacked only this cell
    this.marks = Int32Array.from({ length: 4 * this.size }, (_, index) => scrambled(index + 1));
    this.hash = this.check = 0; // two halves of a 64-bit hash
    for (const mark of moves) this.play(columnOf(mark));
  }

  get side() {
    return this.plies & 1;
  }

  landing(column) {
    return column * this.stride + this.heights[column];
  }

  play(column) {
    const { counts, gaps, threats, side } = this;
    const cell = this.landing(column);
    const lines = this.linesThrough[cell];
    for (let i = 0; i < lines.length; i++) {
      const line = lines[i];
      gaps[line] -= cell;
      if (++counts[2 * line + side] === this.connect - 1 && counts[2 * line + 1 - side] === 0)
        threats[2 * gaps[line] + side]++;
    }
    this.mark(cell, side);
    this.owners[cell] = side;
    this.heights[column]++;
    this.played[this.plies++] = cell;
  }

  undo() {
    const cell = this.played[--this.plies];
    const { counts, gaps, threats, side } = this;
    const lines = this.linesThrough[cell];
    for (let i = 0; i < lines.length; i++) {
      const line = lines[i];
      if (counts[2 * line + side]-- === this.connect - 1 && counts[2 * line + 1 - side] === 0)
        threats[2 * gaps[line] + side]--;
      gaps[line] += cell;
    }
    this.mark(cell, side);
    this.owners[cell] = EMPTY;
    this.heights[(cell / this.stride) | 0]--;
  }

  mark(cell, side) {
    this.hash ^= this.marks[4 * cell + side];
    this.check ^= this.marks[4 * cell + 2 + side];
  }

  // What `look` gives with one more disc in this column.
  after(column, look) {
    this.play(column);
    const seen = look();
    this.undo();
    return seen;
  }

  isOpen(column) {
    return this.heights[column] < this.rows;
  }

  isFull() {
    return this.plies === this.played.length;
  }

  isWon() {
    return this.plies > 0 && this.completes(this.played[this.plies - 1], 1 - this.side);
  }

  isOver() {
    return this.isFull() || this.isWon();
  }

  completes(cell, side) {
    return this.threats[2 * cell + side] > 0;
  }

  open() {
    let columns = 0;
    for (let column = 0; column < this.columns; column++) if (this.isOpen(column)) columns |= 1 << column;
    return columns;
  }

  // The columns in which a side would win at once. The spare cell above a column completes no line.
  wins(side) {
    let columns = 0;
    for (let column = 0; column < this.columns; column++)
      if (this.completes(this.landing(column), side)) columns |= 1 << column;
    return columns;
  }

  // The moves after which the opponent has no win in one.
  safe() {
    const other = 1 - this.side;
    const blocks = this.wins(other);
    if (blocks && !isSingle(blocks)) return 0;
    let columns = 0;
    for (let column = 0; column < this.columns; column++)
      if (this.isOpen(column) && !this.completes(this.landing(column) + 1, other)) columns |= 1 << column;
    return blocks ? columns & blocks : columns;
  }

  // A score for each column, which for a full one is -Infinity.
  scored(scoreOf) {
    return this.everyColumn.map((column) => (this.isOpen(column) ? scoreOf(column) : -Infinity));
  }

  // c4env's key of the position, or of its mirror image: the mover's discs plus all the discs.
  key(isMirrored = false) {
    let key = 0n;
    for (const cell of this.played.subarray(0, this.plies)) {
      const column = (cell / this.stride) | 0;
      const bit = isMirrored ? cell + (this.columns - 1 - 2 * column) * this.stride : cell;
      key += (this.owners[cell] === this.side ? 2n : 1n) << BigInt(bit);
    }
    return key;
  }
}

// In c4env's order, since a bot's sum over them rounds accordingly.
function linesOf(columns, rows, connect) {
  const lines = [];
  for (let column = 0; column < columns; column++) {
    for (let row = 0; row < rows; row++) {
      for (const [right, up] of [
        [0, 1],
        [1, 0],
        [1, 1],
        [1, -1],
      ]) {
        const [lastColumn, lastRow] = [column + (connect - 1) * right, row + (connect - 1) * up];
        if (lastColumn >= columns || lastRow < 0 || lastRow >= rows) continue;
        lines.push(Array.from({ length: connect }, (_, i) => (column + i * right) * (rows + 1) + row + i * up));
      }
    }
  }
  return lines;
}

// 32 bits that look random.
export function scrambled(number) {
  let bits = Math.imul(number, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

export function topColumns(scores) {
  const best = Math.max(...scores);
  return [...scores.keys()].filter((column) => scores[column] === best);
}
