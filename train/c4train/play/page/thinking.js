// Draws a player's scores as bars over the columns, with the solver's verdicts, and marks where the two disagree.

import { sizeOf } from "./board.js";
import { byId, element, fill, upTo, write } from "./dom.js";
import { bestScored, disputed, markOf } from "./opinions.js";
import { OUTCOMES } from "./review.js";
import { NAMES } from "./seats.js";

export function drawThinking(scene) {
  const { thoughts, board, offers } = scene;
  byId("thinking").checked = Boolean(thoughts);
  document.body.classList.toggle("thinking", Boolean(thoughts));
  if (!thoughts) return;
  const { answer, thinker, before } = thoughts;
  const { columns } = sizeOf(board);
  const hasScores = thinker && answer?.bars !== null;
  const side = NAMES[before % 2];
  const scores = thoughts.isAskedLater ? "scores now" : "scores";
  const row = `${hasScores ? scores : "verdicts"} for ${side}${answer?.bars ? `, from ${answer.bars.span}` : ""}`;
  write("subject", subject(scene));
  byId("subject").className = `thinking-only ${side.toLowerCase()}`;
  write("thinker", hasScores ? `${thinker.label}:` : offers.has_solver ? "Solver:" : "");
  write("span", hasScores || offers.has_solver ? row : "");
  write("meaning", meaning(thoughts));
  fill(byId("thoughts"), JSON.stringify([answer, thoughts.chosen, columns]), () =>
    upTo(columns).map((column) => {
      const item = element("div", "thought");
      item.setAttribute("role", "listitem");
      if (answer?.open[column]) drawColumn(item, column, thoughts);
      else if (answer) item.append(element("span", "full", "full"));
      return item;
    }),
  );
}

// The row may be about a position that is no longer on the board.
function subject({ thoughts: { before, chosen }, at, marks }) {
  const side = NAMES[before % 2];
  if (!chosen) return `About ${side}'s next move`;
  return `About ${side}'s ${at === null ? "last move" : `move ${at}`}, in column ${marks[chosen - 1]}`;
}

function meaning({ thinker, answer }) {
  if (!thinker) return "Choose a player for either side to see its scores too.";
  if (!answer) return byId("meaning").textContent;
  if (answer.unfinished) return "Its scores are the solver's verdicts, and come when every column is solved.";
  return answer.bars ? `A score is ${answer.bars.meaning}` : "This player gives no scores, only its move.";
}

function drawColumn(item, column, thoughts) {
  const { bars, verdicts } = thoughts.answer;
  const bar = bars?.columns[column];
  const plot = element("span", "plot");
  if (bars) {
    const share = (value) => `${(100 * (value - bars.low)) / (bars.high - bars.low)}%`;
    plot.style.setProperty("--zero", share(0));
    plot.style.setProperty("--length", share(bars.low + Math.abs(bar?.value ?? 0)));
    if (bar) plot.append(element("span", `bar ${bar.value > 0 ? "above" : bar.value < 0 ? "below" : ""}`));
  }
  const isChosen = thoughts.chosen === column + 1;
  const isDisputed = disputed(thoughts).includes(column);
  item.classList.toggle("chosen", isChosen);
  item.classList.toggle("favourite", bestScored(thoughts.answer).includes(column));
  item.classList.toggle("disputed", isDisputed);
  const news = `${isChosen ? ", played" : ""}${isDisputed ? ", the solver disagrees" : ""}`;
  const heard = `Column ${markOf(thoughts.answer, column)}${news}:`;
  item.append(element("span", "unseen", heard), element("span", "score", bars ? (bar?.text ?? "✕") : ""), plot);
  if (verdicts) item.append(verdictOn(column, thoughts.answer));
}

function verdictOn(column, { words, verdicts }) {
  const [verb, ...length] = (words[column] ?? "not solved").split(" ");
  const kind = verdicts[column] === null ? "unknown" : OUTCOMES[Math.sign(verdicts[column])];
  const verdict = element("span", `outcome ${kind}`);
  verdict.append(element("span", "", verb), " ", element("span", "", length.join(" ")));
  return verdict;
}
