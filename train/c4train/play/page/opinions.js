// Compares a move, a player's scores and the solver's verdicts, and puts the result into words.

import { upTo } from "./dom.js";
import { columnMarks } from "./marks.js";
import { NAMES } from "./seats.js";

export const markOf = (answer, column) => columnMarks(answer.open.length)[column];

// The column that was played, or else those that the thinker would play.
const choices = ({ answer, chosen }) => (chosen ? [chosen - 1] : bestScored(answer));

export function bestScored(answer) {
  const scores = answer.scores ?? [];
  const best = Math.max(...scores.filter((score) => score !== null));
  return upTo(scores.length).filter((column) => scores[column] === best);
}

function bestColumn(verdicts) {
  return verdicts.indexOf(Math.max(...verdicts.filter((verdict) => verdict !== null)));
}

// Of the choices, those that throw away a win or a draw.
export function disputed(thoughts) {
  const { verdicts } = thoughts.answer;
  if (!verdicts) return [];
  const best = Math.sign(verdicts[bestColumn(verdicts)]);
  return choices(thoughts).filter((column) => verdicts[column] !== null && Math.sign(verdicts[column]) < best);
}

export function thinkingSentence({ thoughts }) {
  if (!thoughts?.answer || !thoughts.thinker) return "";
  const { thinker, answer, chosen, before } = thoughts;
  const column = disputed(thoughts)[0] ?? choices(thoughts)[0];
  if (column === undefined) return "";
  const who = chosen ? `${thinker.label} chose` : `As ${NAMES[before % 2]}, ${thinker.label} would choose`;
  const words = answer.words?.[column];
  const aside = preferredNow(thoughts) ? ` (now it prefers ${preferredNow(thoughts)})` : "";
  const move = `${who} column ${markOf(answer, column)}${aside}${words ? `, which ${words}` : ""}.`;
  return [move, chance(answer, column), answer.verdicts && solversOpinion(thoughts, column)].filter(Boolean).join(" ");
}

// A player that has learned since, or that uses chance, may not stand by a move that a link puts down to it.
export function preferredNow(thoughts) {
  const best = thoughts?.answer && thoughts.chosen && !thoughts.answer.noise ? bestScored(thoughts.answer) : [];
  return best.length && !best.includes(thoughts.chosen - 1) ? markOf(thoughts.answer, best[0]) : null;
}

function chance(answer, column) {
  if (!answer.noise || bestScored(answer).includes(column)) return "";
  return `${Number((100 * answer.noise).toPrecision(3))}% of its moves are random.`;
}

function solversOpinion(thoughts, column) {
  const { verdicts, words, open, unfinished } = thoughts.answer;
  if (unfinished) return "Still solving the columns…";
  if (verdicts[column] === null) return "The solver has no quick verdict on it.";
  const best = bestColumn(verdicts);
  if (disputed(thoughts).length) return `The solver disagrees: column ${markOf(thoughts.answer, best)} ${words[best]}.`;
  if (verdicts[best] > verdicts[column] && verdicts[column] > 0)
    return `Quicker: column ${markOf(thoughts.answer, best)} ${words[best]}.`;
  const isAllSolved = verdicts.every((verdict, other) => verdict !== null || !open[other]);
  if (verdicts[column] <= 0 && !isAllSolved) return "Some others were not solved in time.";
  return verdicts[column] < 0 ? "Every column loses to perfect play." : "The solver agrees.";
}
