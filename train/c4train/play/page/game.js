// The flow of a game. The server has the rules; the page holds only the move string.

import { PERSON, common, label, players, remember, restore, seat } from "./settings.js";
import { NAMES, byId, drawBoard, drawError, drawReview, drawStatus, drawThoughts } from "./view.js";

const PACE = { playing: 250, watching: 600 }; // the least milliseconds before a player's move shows

let game = null; // the latest position
let shown = null; // the one on the board, which is an earlier one during a review
let review = null;
let paused = false;
let waiting = false; // for the position to change
let task = new AbortController();

async function ask(route, question, signal) {
  const { board, tuning } = common();
  // A wrong depth or weight must stop only the bot that it is for.
  const body = JSON.stringify({ board, ...(question.player === "alphabeta" && { tuning }), ...question });
  const response = await fetch(`api/${route}`, { method: "POST", body, signal });
  const answer = await response.json().catch(() => ({ error: `The server failed with status ${response.status}.` }));
  signal.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Starts `work` in place of whatever was going on, so that a late answer never lands on another position.
async function begin(work) {
  task.abort();
  const { signal } = (task = new AbortController());
  drawError("");
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    waiting = false;
    drawError(error instanceof TypeError ? "The server doesn't answer. Is c4 web still running?" : error.message);
    if (game) draw();
  }
}

const mover = (state) => players()[state.moves.length % 2];
const watching = () => !players().includes(PERSON);
const mayMove = () => game && !game.finished && !waiting && mover(game) === PERSON;

function draw(drop = false) {
  drawBoard(shown, { playable: mayMove(), drop, onColumn: play });
  const thinking = waiting && mover(game) !== PERSON;
  drawStatus(thinking ? `${NAMES[game.moves.length % 2]} is thinking…` : shown.outcome, thinking);
  byId("tuning").hidden = !players().includes("alphabeta");
  byId("thoughts").hidden = !byId("thinking").checked;
  byId("undo").disabled = undone() === null;
  byId("pause").hidden = !watching() || game.finished;
  byId("pause").textContent = paused ? "Continue" : "Pause";
  byId("review").hidden = !game.finished;
  if (game.finished) drawReview(game.moves, review, shown.moves.length, step);
}

function arrive(state, drop = false) {
  if (state !== game) review = null;
  game = shown = state;
  waiting = false;
  if (document.activeElement !== byId("moves")) byId("moves").value = state.moves;
  if (drop) byId("spoken").textContent = `${NAMES[(state.moves.length - 1) % 2]} played column ${state.moves.at(-1)}.`;
  remember(state.moves);
  drawThoughts(state, null);
  if (state.learned) byId("caption").textContent = "The learner has recorded this game.";
  draw(drop);
}

function move(choice, signal) {
  const learner_seats = [0, 1].filter((index) => players()[index] === "learner");
  waiting = true;
  draw();
  return ask("move", { moves: game.moves, learner_seats, ...choice }, signal);
}

async function showThoughts(signal) {
  const state = shown;
  if (!byId("thinking").checked || state.finished) return;
  const player = [mover(state), ...players()].find((id) => id !== PERSON) ?? null;
  const thoughts = await ask("thoughts", { moves: state.moves, player }, signal);
  if (state === shown) drawThoughts(state, thoughts, label(player));
}

// Lets the players move until it is a person's turn or the game is over.
async function carryOn(signal) {
  while (!game.finished && mover(game) !== PERSON && !(paused && watching())) {
    const pace = new Promise((done) => setTimeout(done, watching() ? PACE.watching : PACE.playing));
    showThoughts(signal).catch(() => {}); // the move's own request reports any failure
    const [state] = await Promise.all([move({ player: mover(game) }, signal), pace]);
    signal.throwIfAborted();
    arrive(state, true);
  }
  await showThoughts(signal);
  if (game.finished && !review) {
    review = (await ask("review", { moves: game.moves }, signal)).moves;
    draw();
  }
}

function load(moves, prepare = () => {}) {
  return begin(async (signal) => {
    waiting = true;
    const state = await ask("state", { moves }, signal);
    prepare(state);
    arrive(state);
    await carryOn(signal);
  });
}

function play(column) {
  if (!mayMove() || game.discs[0][column - 1] !== 0) return;
  begin(async (signal) => {
    arrive(await move({ column }, signal), true);
    await carryOn(signal);
  });
}

let wantedPly = 0;

// A step doesn't replace the running task, which may be the review itself.
async function step(ply) {
  const { signal } = task;
  const wanted = (wantedPly = Math.max(0, Math.min(ply, game.moves.length)));
  try {
    const state = await ask("state", { moves: game.moves.slice(0, wanted) }, signal);
    if (wanted !== wantedPly || !game.finished) return;
    shown = state;
    drawThoughts(state, null);
    draw();
    await showThoughts(signal);
  } catch (error) {
    if (!signal.aborted) drawError(error.message);
  }
}

// The moves up to a person's previous turn, or null if there was none.
function undone() {
  for (let length = game.moves.length - 1; length >= 0; length--) {
    if (watching() || players()[length % 2] === PERSON) return game.moves.slice(0, length);
  }
  return null;
}

function undo() {
  if (!game || undone() === null) return;
  paused = watching();
  load(undone());
}

// A loaded position is there to be looked at, so a person gets its move.
function holdForPerson(state) {
  paused = watching();
  if (!state.finished && mover(state) !== PERSON && !watching()) seat(players().reverse());
}

function refresh() {
  if (!game) return;
  const earlier = shown.moves.length;
  begin(async (signal) => {
    arrive(game);
    if (earlier < game.moves.length) step(earlier);
    await carryOn(signal);
  });
}

function newGame() {
  paused = false;
  load("");
}

function onKey(event) {
  if (!game || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("select, input:not([type=checkbox])")) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const columns = [...byId("board").children];
  if (/^[1-9]$/.test(event.key)) play(Number(event.key));
  else if (event.key.toLowerCase() === "u") undo();
  else if (direction && game.finished) step(shown.moves.length + direction);
  else if (direction) {
    const focused = columns.indexOf(document.activeElement);
    columns.at(focused < 0 ? columns.length >> 1 : (focused + direction) % columns.length).focus();
  }
}

const clicks = {
  new: newGame,
  undo,
  swap: () => (seat(players().reverse()), refresh()),
  pause: () => ((paused = !paused), refresh()),
  back: () => step(shown.moves.length - 1),
  forward: () => step(shown.moves.length + 1),
  branch: () => load(shown.moves, holdForPerson),
};
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
for (const id of ["red", "blue", "tuning", "thinking"]) byId(id).addEventListener("change", refresh);
byId("size").addEventListener("change", () => (seat(players()), newGame()));
byId("load").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("moves").blur();
  load(byId("moves").value.trim().split(/[\s#]/)[0], holdForPerson);
});
document.addEventListener("keydown", onKey);

await load(restore(await (await fetch("api/offers")).json()));
if (!game) {
  // The address held an illegal game: keep the message, and offer a new one.
  const message = byId("error").textContent;
  load("");
  drawError(message);
}
