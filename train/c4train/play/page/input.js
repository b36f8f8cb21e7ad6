// Turns clicks, keys and typing into actions.

import * as actions from "./actions.js";
import { retry, retryUnanswered } from "./answers.js";
import { aim } from "./board.js";
import { byId, isTyping } from "./dom.js";
import { columnMarks } from "./marks.js";
import { SEATS, TUNING, change, currentState } from "./state.js";

const BUTTONS = {
  new: (scene) => actions.newGame(scene),
  undo: actions.undo,
  hint: actions.hint,
  swap: actions.swap,
  pause: actions.pause,
  back: (scene) => actions.goTo(scene, scene.ply - 1),
  forward: (scene) => actions.goTo(scene, scene.ply + 1),
  branch: actions.branch,
  solve: actions.solve,
};
const STARTS_A_GAME = "#new, #swap, #branch";
const LETTERS = { u: actions.undo, h: actions.hint, "?": actions.hint };
const ANY_MARKS = columnMarks(Infinity); // for keys that come before the board is known
const DOUBLE_CLICK = 500; // milliseconds

let waiting = []; // keys and clicks on the board that came before the page knew how the game stands
let lastPress = {}; // of a pointer
let lastPlay = {}; // by a pointer
let lastKey = null; // that went to a control, since the last use of a pointer

export function listen(current) {
  const on = (id, type, action) =>
    byId(id).addEventListener(type, (event) => current() && action(current(), event.target));

  for (const [id, action] of Object.entries(BUTTONS)) on(id, "click", action);
  byId("board").addEventListener("click", (event) => {
    const column = Number(event.target.closest(".column")?.dataset.column);
    if (!isSecondClick(event, column)) inTurn(current(), (scene) => actions.play(scene, column));
  });
  on("review", "click", (scene, target) => target.dataset.ply && actions.goTo(scene, Number(target.dataset.ply)));
  on("size", "change", (scene, select) => actions.resize(scene, select.value));
  SEATS.forEach((seat, index) => {
    on(seat, "change", (scene, select) => actions.seat(scene, index, select.value));
    for (const key of TUNING)
      on(`${seat}-${key}`, "input", (scene, field) => actions.tune(scene, index, key, field.value));
    on(`${seat}-tuning`, "focusout", () => change({ editing: null }));
  });
  byId("thinking").addEventListener("change", (event) => change({ thinking: event.target.checked }));
  byId("retry").addEventListener("click", retry);
  byId("load").addEventListener("submit", () => actions.paste(byId("moves").value));
  byId("copy").addEventListener("click", () => actions.copyLink(byId("moves")));
  const onDraft = () => change({ draft: byId("moves").value, pasteFault: "" });
  byId("moves").addEventListener("input", onDraft);
  if (byId("moves").value) onDraft(); // typed before this script had come

  addEventListener("focus", retryUnanswered);
  addEventListener("pointerdown", onPointer);
  addEventListener("keydown", (event) => onKey(current(), event));
  addEventListener("click", returnKeys);
  addEventListener("change", returnKeys);
}

function inTurn(scene, action) {
  waiting.push({ action, seed: currentState().seed });
  if (scene) takeWaitingInput(scene);
}

// What was meant for another game is dropped, and so is a column that finds the opponent to move.
export function takeWaitingInput(scene) {
  const isCurrent = () => scene.moves === currentState().moves;
  while (waiting.length && !scene.game.request && isCurrent()) {
    const { action, seed } = waiting.shift();
    if (seed === currentState().seed) action(scene);
  }
}

// The time is the event's own, since a busy page handles it late.
function onPointer({ pointerType, timeStamp, target }) {
  lastPress = { isTouch: pointerType === "touch", time: timeStamp };
  lastKey = null;
  if (!target.closest("#board")) waiting = [];
}

// The second half of a double click or tap would play for the other side too. A key's click has no `detail`.
function isSecondClick({ detail }, column) {
  const mayBeDouble = detail > 1 || (detail === 1 && lastPress.isTouch);
  if (mayBeDouble && column === lastPlay.column && lastPress.time - lastPlay.time < DOUBLE_CLICK) return true;
  lastPlay = { column, time: lastPress.time };
  return false;
}

// After a control has done its work the keys play again, unless the person is going through the controls by keyboard.
function returnKeys({ type, target }) {
  const isDone =
    type === "click"
      ? target.matches(STARTS_A_GAME) || (!lastKey && target.matches("#controls button"))
      : target.matches("select, #thinking") && (!lastKey || lastKey === "Enter");
  if (isDone) aim(0);
}

function onKey(scene, event) {
  const { key, target, repeat } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  lastKey = target.matches("body, #board *") ? null : key;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const mark = key.length === 1 ? key.toLowerCase() : null;
  const isGameKey = mark && (/\d/.test(mark) || mark in LETTERS || (scene?.marks ?? ANY_MARKS).includes(mark));
  if (key === "Escape" || (key === "Enter" && target.matches("body, [type=number]"))) aim(0);
  else if (isTyping()) return;
  else if (isGameKey) repeat || inTurn(scene, (now) => press(now, mark));
  else if (direction && scene?.reviewing) actions.goTo(scene, scene.ply + direction);
  else if (direction) aim(direction);
  else if (key !== "Enter" || !repeat) return; // held down, it would click again and again
  event.preventDefault();
}

function press(scene, mark) {
  const column = /\d/.test(mark) ? Number(mark) : scene.marks.indexOf(mark) + 1;
  if (!column) return LETTERS[mark]?.(scene);
  aim(0, column);
  actions.play(scene, column);
}
