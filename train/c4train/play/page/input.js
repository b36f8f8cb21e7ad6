// Turns clicks, keys and typing into actions.

import * as actions from "./actions.js";
import { retry } from "./answers.js";
import { aim } from "./board.js";
import { byId, isTyping } from "./dom.js";
import { SEATS, TUNING, change } from "./state.js";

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
const DOUBLE_TAP = 400; // milliseconds

let lastTap = {};
let lastKey = null; // that went to a control, since the last use of a pointer

export function listen(current) {
  const on = (id, type, action) =>
    byId(id).addEventListener(type, (event) => current() && action(current(), event.target));

  for (const [id, action] of Object.entries(BUTTONS)) on(id, "click", action);
  on("board", "click", (scene, target) => lastTap.isSecond || actions.play(scene, columnOf(target)));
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
  on("moves", "input", (scene) => scene.pasteFault && change({ pasteFault: "" }));

  addEventListener("pointerdown", onPointer);
  addEventListener("keydown", (event) => onKey(current(), event));
  addEventListener("click", returnKeys);
  addEventListener("change", returnKeys);
}

const columnOf = (target) => Number(target.closest(".column")?.dataset.column);

// The second half of a double tap would play for the other side too.
function onPointer({ pointerType, target }) {
  const [column, time] = [columnOf(target), Date.now()];
  const isSecond = pointerType === "touch" && column === lastTap.column && time - lastTap.time < DOUBLE_TAP;
  lastTap = isSecond ? { ...lastTap, isSecond } : { column, time };
  lastKey = null;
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
  const { key, target } = event;
  if (!scene || event.ctrlKey || event.metaKey || event.altKey) return;
  lastTap = {};
  lastKey = target.matches("body, #board *") ? null : key;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const isLetter = /^[a-z]$/i.test(key) && scene.marks.includes(key.toLowerCase());
  const column = isLetter ? scene.marks.indexOf(key.toLowerCase()) + 1 : /^[0-9]$/.test(key) ? Number(key) : null;
  if (key === "Escape" || (key === "Enter" && target.matches("body, [type=number]"))) aim(0);
  else if (isTyping()) return;
  else if (column !== null && !(isLetter && target.matches("select"))) {
    aim(0, column);
    actions.play(scene, column);
  } else if (direction && scene.reviewing) actions.goTo(scene, scene.ply + direction);
  else if (direction) aim(direction);
  else if (key.toLowerCase() in LETTERS && !target.matches("select")) LETTERS[key.toLowerCase()](scene);
  else return;
  event.preventDefault();
}
