// Draws a scene: the whole page, every time.

import { drawBoard } from "./board.js";
import { byId, write } from "./dom.js";
import { learningSentence } from "./learning.js";
import { thinkingSentence } from "./opinions.js";
import { drawReview, reviewSentence } from "./review.js";
import { undone } from "./scene.js";
import { NAMES, isReady } from "./seats.js";
import { drawSetup } from "./setup.js";
import { isUnknown } from "./solving.js";
import { drawThinking } from "./thinking.js";

export function draw(scene, failure) {
  document.body.classList.toggle("no-solver", !scene.offers.has_solver);
  drawBoard(scene);
  drawThinking(scene);
  drawReview(scene);
  drawSetup(scene);
  drawButtons(scene);
  const { game, moves, notice, seats, deliveries } = scene;
  const kept = deliveries.some(({ isDone }) => !isDone) ? " Your game is kept for the learner." : "";
  drawFailure(failure && failure + kept, isStuck(scene));
  write("notice", notice === null ? "" : [notice, ...seats.map((seat) => seat.notice)].filter(Boolean).join(" "));
  byId("table").setAttribute("aria-busy", String(!game.answer));
  if (game.error) drawStatus("No answer", false);
  if (game.isLate) drawStatus("Waiting…", true);
  if (game.isLate || game.error) write("message", "Waiting for the server…");
  if (!game.answer) return; // the words stay as they are for the moment that this usually takes
  drawStatus(status(scene), Boolean(scene.reply) && !scene.reply.error);
  write("message", message(scene));
  write("spoken", moves && `${NAMES[(moves.length - 1) % 2]} played column ${moves.at(-1)}.`);
}

// Whether the message would only say what the page is waiting for.
const isStuck = ({ game, reply, hint, reviewing, review }) =>
  [game, reply, hint].some((entry) => entry?.error) || (reviewing && !review);

export function drawFailure(text = "", replacesMessage = true) {
  write("error", text);
  byId("failure").hidden = !text;
  byId("news").hidden = Boolean(text && replacesMessage);
}

function status({ game, at, moves, reply }) {
  if (at !== null) return `Move ${at} of ${moves.length}`;
  return reply && !reply.error ? `${NAMES[moves.length % 2]} is thinking…` : game.answer.outcome;
}

function drawStatus(text, isBusy) {
  const colour = NAMES.find((name) => text.startsWith(name)) ?? "";
  write("status", text);
  byId("status").className = `${colour.toLowerCase()} ${isBusy ? "busy" : ""}`;
}

const isWaiting = ({ paused, finished, seats, moves }) => paused && !finished && seats[moves.length % 2].isBot;

function message(scene) {
  const { mover, lastMaker, ply, moves, hint, at } = scene;
  const side = NAMES[ply % 2];
  if (scene.reviewing) return `${at === null ? learningSentence(scene) : ""} ${reviewSentence(scene)}`.trim();
  if (mover.isBot && !isReady(mover)) return `${side} waits for its settings. ${Object.values(mover.faults)[0]}`;
  if (scene.editing === ply % 2) return `${side} waits for its settings. Press Enter when they are ready.`;
  if (hint?.answer) return `Hint: column ${scene.marks[hint.answer.column - 1]}, says ${hint.answer.label}.`;
  if (hint) return "Looking for a hint…";
  if (isWaiting(scene) && !moves) return "Set up the players, and then press Start.";
  const thinking = thinkingSentence(scene);
  if (thinking && (scene.thoughts.chosen || !mover.isBot))
    return isWaiting(scene) ? `Paused until you press Continue. ${thinking}` : thinking;
  if (isWaiting(scene))
    return `Paused. ${mover.label} plays ${side}, and waits for Continue.${scene.watching ? "" : " To move yourself, swap seats."}`;
  if (mover.isBot) return `${mover.label} is choosing a column for ${side}.`;
  const other = scene.seats[1 - (ply % 2)];
  if (!other.isBot) return `${side}, pick a column.`;
  return moves
    ? `${lastMaker?.label ?? NAMES[1 - (ply % 2)]} played column ${moves.at(-1)}. Your move.`
    : `You are ${side}, against ${other.label}. Pick a column.`;
}

function drawButtons(scene) {
  const { moves, ply, at, finished, playable, watching } = scene;
  const waiting = isWaiting(scene);
  byId("undo").disabled = undone(scene) === null;
  byId("hint").disabled = !playable;
  byId("pause").disabled = finished || !(waiting || watching);
  byId("pause").classList.toggle("primary", waiting);
  write("pause", !waiting ? "Pause" : moves ? "Continue" : "Start");
  byId("solve").hidden = !scene.review?.some(isUnknown);
  write("solve", scene.solving === moves ? "Stop solving" : "Keep solving");
  byId("back").disabled = ply === 0;
  byId("forward").disabled = byId("branch").disabled = at === null;
}
