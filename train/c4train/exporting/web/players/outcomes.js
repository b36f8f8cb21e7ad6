// The scale on which moves are compared: a network's outputs, and beyond them the proven wins and losses.

import { has } from "./rules.js";

export const UNIT = 2 ** 20; // a value is tanh(output / UNIT)
export const LEARNED = 2 ** 32; // beyond any output
export const WIN = 2 ** 40; // less the number of discs once the game is won
export const INFINITY = 2 * WIN;
export const A_PLY = 0.01;
const PROVEN = 2;
const [LATE, RELIEF] = [64, 0.008]; // plies beyond this cost that much less
const SATURATED = 10 * UNIT; // up to here, different outputs have different scores

// Each column's value, by the rules where it wins or loses at once, and otherwise by `valueOf`.
export function rootValues(position, valueOf) {
  const [wins, safe, { plies }] = [position.wins(position.side), position.safe(), position];
  return position.scored((column) =>
    has(wins, column) ? WIN - plies - 1 : has(safe, column) ? valueOf(column) : plies + 2 - WIN,
  );
}

export function provenScore(value) {
  const discs = WIN - Math.abs(value);
  return Math.sign(value) * (PROVEN - A_PLY * discs + RELIEF * Math.max(0, discs - LATE));
}

// A move that is worse than the best stays so, even where tanh would round both to 1.
export function asScores(values) {
  const best = Math.max(...values);
  const ceiling = Math.max(-SATURATED, Math.min(SATURATED, best));
  return values.map((value) => {
    if (Math.abs(value) >= LEARNED) return value === -Infinity ? value : provenScore(value);
    return Math.tanh((value === best ? ceiling : best >= LEARNED ? value : Math.min(value, ceiling - 1)) / UNIT);
  });
}
