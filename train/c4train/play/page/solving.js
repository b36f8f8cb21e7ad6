// A review is solved a few seconds at a time, from the end of the game backwards.

import { known, need } from "./answers.js";

// For each move, the mover's outcome before and after it, as far as those are solved. Undefined until the first answer.
export function reviewOf({ board, moves, solving }) {
  let review = need("review", { board, moves }).answer?.moves;
  for (let attempt = 1; review?.some(isUnknown); attempt++) {
    const unsolved = review.at(-1).after === null ? moves.length : review.findLastIndex(isUnknown);
    const question = { board, moves: moves.slice(0, Math.max(1, unsolved)), attempt };
    const earlier = (solving === moves ? need : known)("review", question)?.answer?.moves;
    if (!earlier) break;
    review = joined(review, earlier);
  }
  return review;
}

export const isUnknown = (move) => move.before === null || move.after === null;
export const isMistake = (move) => Boolean(move) && !isUnknown(move) && move.after < move.before;

function joined(review, earlier) {
  const opposite = (outcome) => (Number.isInteger(outcome) ? 0 - outcome : null);
  return review.map((move, ply) => ({
    before: move.before ?? earlier[ply]?.before ?? opposite(earlier[ply - 1]?.after),
    after: move.after ?? earlier[ply]?.after ?? null,
  }));
}
