// A sequence agent: the credit of the position that each move leads to, plus a bonus for its guide's choice.

import { BOTS } from "./bots.js";
import { topColumns } from "./rules.js";
import { lookUp } from "./stored.js";

export function sequenceScores(position, { guide, bonus }, { keys, credits }) {
  // A position shares its record with its mirror image, under the key of one of them.
  const credit = () => lookUp(keys, credits, position.key()) ?? lookUp(keys, credits, position.key(true)) ?? 0;
  const scores = position.scored((column) => position.after(column, credit));
  if (!guide) return scores;
  const [urgent, advised] = [BOTS.tactical(position), BOTS[guide.kind](position, guide.settings)].map(topColumns);
  return scores.map((score, column) =>
    !urgent.includes(column) ? -Infinity : advised.includes(column) ? score + bonus : score,
  );
}
