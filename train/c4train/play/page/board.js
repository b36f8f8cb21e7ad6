// Draws the board, and keeps the column that the keys aim at.

import { byId, element, fill, upTo } from "./dom.js";
import { columnMarks } from "./marks.js";
import { NAMES } from "./seats.js";

let drawn = null; // the moves that were last drawn

export function sizeOf(board) {
  const [columns, rows] = board.split(/[xc]/).map(Number);
  return { columns, rows, marks: columnMarks(columns) };
}

export function drawBoard({ board, moves, ply, game, playable, hint }) {
  const { columns, rows, marks } = sizeOf(board);
  const shown = moves.slice(0, ply);
  const isDropping = drawn !== null && shown.slice(0, -1) === drawn;
  drawn = shown;
  document.body.style.setProperty("--columns", columns);
  document.body.style.setProperty("--rows", rows);
  document.body.classList.toggle("lettered", marks[0] === "a");
  byId("hint").setAttribute("aria-keyshortcuts", marks[0] === "a" ? "?" : "h");
  byId("board").style.setProperty("--turn", ply % 2 ? "var(--blue)" : "var(--red)");
  fill(byId("board"), columns, () => upTo(columns).map(() => element("button", "column")));

  [...byId("board").children].forEach((button, column) => {
    const plies = upTo(ply).filter((index) => shown[index] === marks[column]); // of its discs, from the bottom
    const isFull = plies.length >= rows;
    const contents = plies.length ? `from the bottom ${plies.map((index) => NAMES[index % 2]).join(", ")}` : "empty";
    button.dataset.column = column + 1;
    button.setAttribute("aria-label", `Column ${marks[column]}, ${isFull ? "full, " : ""}${contents}`);
    button.setAttribute("aria-disabled", String(!playable || isFull));
    button.classList.toggle("hinted", hint?.answer?.column === column + 1);
    fill(button, `${board} ${shown}`, () => [
      ...upTo(rows).map((row) => cell(row, rows - 1 - row === plies.length, plies[rows - 1 - row], ply, isDropping)),
      element("span", "number", marks[column]),
    ]);
    upTo(rows).forEach((row) => {
      const isWinning = ply === moves.length && Boolean(game.answer?.winning[row][column]);
      button.children[row].firstChild?.classList.toggle("winning", isWinning);
    });
  });
}

function cell(row, isLanding, discPly, ply, isDropping) {
  const place = element("span", isLanding ? "cell landing" : "cell");
  if (discPly === undefined) return place;
  const disc = place.appendChild(element("span", `disc ${NAMES[discPly % 2].toLowerCase()}`));
  disc.classList.toggle("last", discPly === ply - 1);
  disc.classList.toggle("dropping", discPly === ply - 1 && isDropping);
  disc.style.setProperty("--fall", row + 1);
  return place;
}

// Gives the keys to a column: the one with this number, or `step` from the one that has them, or else the middle one.
export function aim(step, number = 0) {
  const buttons = [...byId("board").children];
  const focused = buttons.indexOf(document.activeElement);
  const next = focused < 0 ? buttons.length >> 1 : (focused + step) % buttons.length;
  (buttons[number - 1] ?? buttons.at(next))?.focus({ preventScroll: true });
}

export function showBoard() {
  aim(0);
  scrollTo(0, 0);
}
