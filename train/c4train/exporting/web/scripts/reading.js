// Reads the moves of a link or a paste, and refuses those that are no game.

import { columnMarks } from "./marks.js";
import { Position } from "./rules.js";

const LABEL = /^[\s#]*(?:\p{L}[^\d:=#]*(?:#?\d{1,3} *)?[:=])?/u; // as in `Game 1: 4453`
const SEPARATORS = /[\s,;"'[\]]+/;

export class Refusal extends Error {}

const shown = (text) => `'${text.length > 70 ? `${text.slice(0, 67)}...` : text}'`;

// A move string as the page writes it. Where that is in letters, it may be given in capitals or in numbers too.
export function asMarks(text, { columns }) {
  const marks = columnMarks(columns);
  if (marks[0] === "1") return text;
  if (!/^\d[\d ,]*$/.test(text)) return text.toLowerCase();
  const isRunTogether = !/[ ,]/.test(text);
  const numbers = text.match(isRunTogether ? /10|\d/g : /\d+/g);
  const pair = isRunTogether && numbers.slice(1).map((next, ply) => numbers[ply] + next).find((two) => two <= columns);
  if (pair > 9) throw new Refusal(`The ${pair} in ${shown(text)} could be one move or two. Write the moves as letters.`);
  const stray = numbers.find((number) => !marks[number - 1]);
  if (stray) throw new Refusal(`${shown(text)} has ${stray}, and the columns go from 1 to ${columns}.`);
  return numbers.map((number) => marks[number - 1]).join("");
}

export function positionAfter(moves, board) {
  const [position, marks] = [new Position(board), columnMarks(board.columns)];
  const rule = `A move is one ${marks[0] === "1" ? "digit" : "letter"} from ${marks[0]} to ${marks.at(-1)}.`;
  [...moves].forEach((mark, ply) => {
    const [move, column] = [`Move ${ply + 1} of ${shown(moves)}`, marks.indexOf(mark)];
    if (column < 0) throw new Refusal(`${move} is '${mark}'. ${rule}`);
    if (position.isOver()) throw new Refusal(`${move} comes after the game has ended.`);
    if (!position.isOpen(column)) throw new Refusal(`${move} is in column ${mark}, which is full.`);
    position.play(column);
  });
  return position;
}

// Moves, either all together or one by one.
export function pastedMoves(text, board) {
  const words = text
    .replace(LABEL, "")
    .replace(/[.!]\s*$/, "")
    .split(SEPARATORS)
    .filter(Boolean);
  if (!words.length && text.trim())
    throw new Refusal(`${shown(text)} has no moves. A game is its columns in order, such as 4453.`);
  const areNumbers = board.columns > 9 && words.every((word) => /^\d\d?$/.test(word));
  if (!areNumbers && words.length > 1 && words.some((word) => word.length > 1))
    throw new Refusal(`${shown(text)} is not one game. Paste just the moves, with no spaces between them.`);
  const moves = asMarks(words.join(areNumbers ? " " : ""), board);
  positionAfter(moves, board);
  return moves;
}
