// Reads the moves of a link or a paste, and refuses those that are no game.

import { Position } from "./rules.js";

const LABEL = /^[\s#]*(?:\p{L}[^\d:=#]*(?:#?\d{1,3} *)?[:=])?/u; // as in `Game 1: 4453`
const SEPARATORS = /[\s,;"'[\]]+/;

export class Refusal extends Error {}

const shown = (text) => `'${text.length > 70 ? `${text.slice(0, 67)}...` : text}'`;

export function positionAfter(moves, board) {
  const position = new Position(board);
  [...moves].forEach((digit, ply) => {
    const move = `Move ${ply + 1} of ${shown(moves)}`;
    if (!/[1-9]/.test(digit) || digit > board.columns)
      throw new Refusal(`${move} is '${digit}'. A move is one digit from 1 to ${board.columns}.`);
    if (position.isOver()) throw new Refusal(`${move} comes after the game has ended.`);
    if (!position.isOpen(digit - 1)) throw new Refusal(`${move} is in column ${digit}, which is full.`);
    position.play(digit - 1);
  });
  return position;
}

// Digits, either all together or one by one.
export function pastedMoves(text, board) {
  const words = text
    .replace(LABEL, "")
    .replace(/[.!]\s*$/, "")
    .split(SEPARATORS)
    .filter(Boolean);
  if (!words.length && text.trim())
    throw new Refusal(`${shown(text)} has no moves. A game is its columns in order, such as 4453.`);
  if (words.length > 1 && words.some((word) => word.length > 1))
    throw new Refusal(`${shown(text)} is not one game. Paste just the moves, with no spaces between them.`);
  positionAfter(words.join(""), board);
  return words.join("");
}
