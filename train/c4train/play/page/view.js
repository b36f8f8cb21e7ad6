// Draws the board, the scores over it and the review. Text only ever goes in as text.

export const NAMES = ["Red", "Blue"];
export const byId = (id) => document.getElementById(id);
const OUTCOMES = { 1: "win", 0: "draw", "-1": "loss" };

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function drawBoard(state, { playable, drop, onColumn }) {
  const board = byId("board");
  const columns = state.discs[0].length;
  // The buttons outlive a redraw, so that the keyboard's focus stays where it is.
  if (board.children.length !== columns) {
    const numbers = Array.from({ length: columns }, (_, index) => index + 1);
    board.replaceChildren(
      ...numbers.map((number) => Object.assign(element("button", "column"), { onclick: () => onColumn(number) })),
    );
    byId("numbers").replaceChildren(...numbers.map((number) => element("span", "", number)));
  }
  board.style.setProperty("--turn", state.moves.length % 2 ? "var(--blue)" : "var(--red)");
  const redraw = board.dataset.shown !== `${state.discs.length} ${state.moves}`;
  board.dataset.shown = `${state.discs.length} ${state.moves}`;
  [...board.children].forEach((button, column) => {
    const discs = state.discs.map((row) => row[column]);
    const stack = discs.filter(Boolean).reverse().map((disc) => NAMES[disc - 1]);
    const contents = stack.length ? `from the bottom ${stack.join(", ")}` : "empty";
    button.setAttribute("aria-label", `Column ${column + 1}, ${discs[0] ? "full, " : ""}${contents}`);
    button.setAttribute("aria-disabled", String(!playable || discs[0] !== 0));
    if (redraw) button.replaceChildren(...discs.map((_, row) => cell(state, row, column, drop)));
  });
}

function cell(state, row, column, drop) {
  const top = state.discs.filter((cells) => !cells[column]).length;
  const place = element("span", row === top - 1 ? "cell landing" : "cell");
  const owner = state.discs[row][column];
  if (owner) {
    const disc = place.appendChild(element("span", `disc ${NAMES[owner - 1].toLowerCase()}`));
    const last = row === top && state.moves.endsWith(column + 1);
    disc.classList.toggle("last", last);
    disc.classList.toggle("dropping", last && drop);
    disc.classList.toggle("winning", state.winning[row][column]);
    disc.style.setProperty("--fall", row + 1);
  }
  return place;
}

export function drawStatus(text, busy) {
  const colour = NAMES.find((name) => text.startsWith(name)) ?? "";
  Object.assign(byId("status"), { textContent: text, className: `${colour.toLowerCase()} ${busy ? "busy" : ""}` });
}

export function drawError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
}

function shortNumber(score) {
  if (Math.abs(score) >= 1e4) return score.toLocaleString("en", { notation: "compact" });
  return String(Number(score.toFixed(Math.abs(score) < 100 ? 2 : 0)));
}

export function drawThoughts(state, thoughts, thinker) {
  const best = Math.max(...(thoughts?.scores ?? []).filter((score) => score !== null));
  const columns = (thoughts?.verdicts ?? []).map((verdict, column) => {
    const item = element("div");
    item.setAttribute("role", "listitem");
    if (state.discs[0][column]) return item;
    const score = thoughts.scores?.[column] ?? null;
    const outcome = verdict === null ? "?" : OUTCOMES[Math.sign(verdict)];
    item.append(element("span", "unseen", `Column ${column + 1}:`));
    if (score !== null) item.append(element("span", score === best ? "score best" : "score", shortNumber(score)));
    item.append(element("span", verdict === null ? "outcome" : `outcome ${outcome}`, outcome));
    return item;
  });
  byId("thoughts").replaceChildren(...columns);
  const source = thoughts?.scores ? `scores by ${thinker}, and the solver's verdict` : "the solver's verdict";
  byId("caption").textContent = thoughts ? `For ${NAMES[state.moves.length % 2]}'s move: ${source}.` : "";
}

const isMistake = (move) => move?.before != null && move.after < move.before;

function describe(moves, review, ply) {
  const move = review?.[ply];
  const played = `Move ${ply + 1}: ${NAMES[ply % 2]} plays ${moves[ply]}`;
  if (!move) return `${played}.`;
  if (move.before === null) return `${played}. This position was not solved in time.`;
  if (isMistake(move)) return `${played} and throws away a ${OUTCOMES[move.before]}. Now it is a ${OUTCOMES[move.after]}.`;
  return `${played}. With perfect play it is still a ${OUTCOMES[move.after]}.`;
}

export function drawReview(moves, review, shown, onPly) {
  const list = byId("plies");
  if (list.dataset.moves !== moves) {
    list.dataset.moves = moves;
    list.replaceChildren(
      ...[...moves].map((column, ply) => Object.assign(element("button", "", column), { onclick: () => onPly(ply + 1) })),
    );
  }
  [...list.children].forEach((button, ply) => {
    button.className = isMistake(review?.[ply]) ? "mistake" : review?.[ply].before === null ? "unsolved" : "";
    button.setAttribute("aria-label", describe(moves, review, ply));
    button.setAttribute("aria-current", String(ply + 1 === shown));
  });
  let text = shown ? describe(moves, review, shown - 1) : "The empty board.";
  if (shown === moves.length) {
    const count = review?.filter(isMistake).length;
    const unsolved = review?.some((move) => move.before === null) ? " Dashed moves were not solved in time." : "";
    text = review ? `${count} ${count === 1 ? "move" : "moves"} threw away a win or a draw.${unsolved}` : "Solving the game…";
  }
  byId("verdict").textContent = text;
  byId("back").disabled = shown === 0;
  byId("forward").disabled = byId("branch").disabled = shown === moves.length;
}
