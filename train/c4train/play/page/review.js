// Draws the game's moves and, once they are solved, who was winning after each and which were mistakes.

import { sizeOf } from "./board.js";
import { byId, element, fill, upTo } from "./dom.js";
import { preferredNow } from "./opinions.js";
import { NAMES } from "./seats.js";
import { isMistake, isUnknown } from "./solving.js";

export const OUTCOMES = { 1: "win", 0: "draw", "-1": "loss" };

const counted = (count) => `${count} ${count === 1 ? "move" : "moves"}`;

export function drawReview(scene) {
  const { board, moves, ply, review, reviewing } = scene;
  const { columns, rows } = sizeOf(board);
  // Every move has its place from the start, so that nothing shifts as the game grows.
  fill(byId("plies"), columns * rows, () => upTo(columns * rows).map(() => element("button")));
  [...byId("plies").children].forEach((button, index) => {
    const move = review?.[index];
    button.dataset.ply = index + 1;
    button.textContent = moves[index] ?? "";
    button.disabled = index >= moves.length;
    button.className = isMistake(move) ? "mistake" : move && isUnknown(move) ? "unsolved" : "";
    button.setAttribute("aria-label", button.disabled ? "" : describe(scene, index));
    button.setAttribute("aria-hidden", String(button.disabled));
    button.setAttribute("aria-current", String(reviewing && index + 1 === ply));
  });
  document.body.classList.toggle("reviewing", reviewing);
  byId("chart").classList.toggle("empty", !review);
  fill(byId("leads"), JSON.stringify([review, ply]), () => (review ?? []).map((move, index) => lead(move, index, ply)));
}

// Who wins with perfect play after a move.
function lead(move, index, ply) {
  const winner = NAMES[move.after > 0 ? index % 2 : 1 - (index % 2)];
  const [kind, words] =
    move.after === null
      ? ["unknown", "not solved"]
      : move.after
        ? [winner.toLowerCase(), `${winner} wins`]
        : ["draw", "a draw"];
  const step = element("span", `lead ${kind}`);
  step.classList.toggle("mistake", isMistake(move));
  step.classList.toggle("current", index + 1 === ply);
  step.dataset.ply = index + 1;
  step.title = `After move ${index + 1}: ${words}`;
  return step;
}

function describe({ moves, review }, index) {
  const move = review?.[index];
  const played = `Move ${index + 1}: ${NAMES[index % 2]} plays ${moves[index]}`;
  if (!move) return `${played}.`;
  if (isUnknown(move)) return `${played}. This position was not solved in time.`;
  if (isMistake(move))
    return `${played} and throws away a ${OUTCOMES[move.before]}. Now it is a ${OUTCOMES[move.after]}.`;
  return `${played}. With perfect play it is still a ${OUTCOMES[move.after]}.`;
}

function betterColumn({ better, marks }) {
  if (better?.answer) return `Column ${marks[better.answer.column - 1]} ${better.answer.words}.`;
  return better?.request ? "Looking for a better column…" : "";
}

function changeOfMind({ lastMaker, thoughts }) {
  const mark = lastMaker && preferredNow(thoughts);
  return mark ? `Now ${lastMaker.label} prefers ${mark}.` : "";
}

export function reviewSentence(scene) {
  const { at, review, offers, game } = scene;
  if (at === 0) return "The empty board.";
  if (at !== null) return [describe(scene, at - 1), betterColumn(scene), changeOfMind(scene)].filter(Boolean).join(" ");
  if (!offers.has_solver) return `${game.answer.outcome}. Step back through the game, or start a new one.`;
  if (!review) return "Solving the game…";
  const [mistakes, unknown] = [isMistake, isUnknown].map((test) => review.filter(test).length);
  const found = `${mistakes ? counted(mistakes) : "no move"} threw away a win or a draw.`;
  if (unknown) return `${unknown} of ${counted(review.length)} are unknown: not solved in time. Of the rest, ${found}`;
  return mistakes ? `${found} Pick a marked move to see it.` : "No move threw away a win or a draw.";
}
