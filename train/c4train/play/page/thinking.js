// Draws a player's scores as bars over the columns, with the solver's verdicts, and says where the two disagree.

import { sizeOf } from "./board.js";
import { byId, element, fill, upTo, write } from "./dom.js";
import { OUTCOMES } from "./review.js";
import { NAMES } from "./seats.js";

export function drawThinking({ thoughts, board }) {
  byId("thinking").checked = Boolean(thoughts);
  document.body.classList.toggle("thinking", Boolean(thoughts));
  if (!thoughts) return;
  const { answer, thinker, before } = thoughts;
  const { columns } = sizeOf(board);
  const hasScores = thinker && answer?.bars !== null;
  write("thinker", hasScores ? `${thinker.label}:` : "Solver:");
  write(
    "span",
    `${hasScores ? "scores" : "verdicts"} for ${NAMES[before % 2]}${answer?.bars ? `, from ${answer.bars.span}` : ""}`,
  );
  write("meaning", meaning(thoughts));
  fill(byId("thoughts"), JSON.stringify([answer, thoughts.chosen, thoughts.isOwn, columns]), () =>
    upTo(columns).map((column) => {
      const item = element("div", "thought");
      item.setAttribute("role", "listitem");
      if (answer?.open[column]) drawColumn(item, column, thoughts);
      else if (answer) item.append(element("span", "full", "full"));
      return item;
    }),
  );
}

function meaning({ thinker, answer }) {
  if (!thinker) return "Choose a player for either side to see its scores too.";
  if (!answer) return byId("meaning").textContent;
  return answer.bars ? `A score is ${answer.bars.meaning}` : "This player gives no scores, only its move.";
}

function drawColumn(item, column, thoughts) {
  const { bars, words, verdicts } = thoughts.answer;
  const bar = bars?.columns[column];
  const plot = element("span", "plot");
  if (bars) {
    const share = (value) => `${(100 * (value - bars.low)) / (bars.high - bars.low)}%`;
    plot.style.setProperty("--zero", share(0));
    plot.style.setProperty("--from", share(Math.min(0, bar?.value ?? 0)));
    plot.style.setProperty("--to", share(Math.max(0, bar?.value ?? 0)));
    if (bar) plot.append(element("span", "bar"));
  }
  const [verb, ...length] = (words[column] ?? "not solved").split(" ");
  const verdict = element(
    "span",
    `outcome ${verdicts[column] === null ? "unknown" : OUTCOMES[Math.sign(verdicts[column])]}`,
  );
  verdict.append(element("span", "", verb), " ", element("span", "", length.join(" ")));
  const isChosen = thoughts.chosen === column + 1;
  const isDisputed = disputed(thoughts).includes(column);
  item.classList.toggle("chosen", isChosen);
  item.classList.toggle("favourite", bestScored(thoughts.answer).includes(column));
  item.classList.toggle("disputed", isDisputed);
  const heard = `Column ${column + 1}${isChosen ? ", played" : ""}${isDisputed ? ", the solver disagrees" : ""}:`;
  item.append(
    element("span", "unseen", heard),
    element("span", "score", bars ? (bar?.text ?? "✕") : ""),
    plot,
    verdict,
  );
}

// The column that the thinker played, or else those that it would.
const choices = ({ answer, chosen, isOwn }) => (isOwn && chosen ? [chosen - 1] : bestScored(answer));

function bestScored(answer) {
  const scores = answer.scores ?? [];
  const best = Math.max(...scores.filter((score) => score !== null));
  return upTo(scores.length).filter((column) => scores[column] === best);
}

function bestColumn(verdicts) {
  return verdicts.indexOf(Math.max(...verdicts.filter((verdict) => verdict !== null)));
}

// Of its choices, those that throw away a win or a draw.
function disputed(thoughts) {
  const { verdicts } = thoughts.answer;
  const best = Math.sign(verdicts[bestColumn(verdicts)]);
  return choices(thoughts).filter((column) => verdicts[column] !== null && Math.sign(verdicts[column]) < best);
}

export function thinkingSentence({ thoughts }) {
  if (!thoughts?.answer || !thoughts.thinker) return "";
  const { thinker, answer, chosen, before } = thoughts;
  const column = disputed(thoughts)[0] ?? choices(thoughts)[0];
  if (column === undefined) return "";
  const who = chosen ? `${thinker.label} chose` : `As ${NAMES[before % 2]}, ${thinker.label} would choose`;
  if (answer.words[column] === null) return `${who} column ${column + 1}. The solver has no quick verdict on it.`;
  return `${who} column ${column + 1}, which ${answer.words[column]}. ${solversOpinion(thoughts, column)}`;
}

function solversOpinion(thoughts, column) {
  const { verdicts, words, open } = thoughts.answer;
  const best = bestColumn(verdicts);
  if (disputed(thoughts).length) return `The solver disagrees: column ${best + 1} ${words[best]}.`;
  const isAllSolved = verdicts.every((verdict, other) => verdict !== null || !open[other]);
  if (verdicts[column] <= 0 && !isAllSolved) return "Some others were not solved in time.";
  return verdicts[column] < 0 ? "Every column loses to perfect play." : "The solver agrees.";
}
