// Draws the choice of players and board, and the box for pasted moves.

import { byId, element, fill, write } from "./dom.js";
import { boardLabel, shortLabel } from "./seats.js";
import { PERSON, SEATS, TUNING } from "./state.js";

let written = { text: "", seed: null }; // what the page last put in the box, and how the game then stood

export function drawSetup(scene) {
  const { offers, board, seats } = scene;
  fill(byId("size"), "boards", () => offers.boards.map((name) => new Option(boardLabel(name), name)));
  byId("size").value = board;
  byId("size").parentElement.hidden = offers.boards.length < 2;
  SEATS.forEach((name, index) => {
    const seat = seats[index];
    fill(byId(name), board, () => [new Option("Person", PERSON), ...groups(offers, board)]);
    if (byId(name).value !== seat.id) byId(name).value = seat.id;
    write(`${name}-about`, seat.about ?? "");
    drawTuning(name, seat, offers);
  });
  drawPaste(scene);
  drawAbout(offers);
}

// An exported page is about one agent.
function drawAbout({ title, about }) {
  byId("about").hidden = !about;
  if (!about) return;
  document.title = `Connect Four against ${title}`;
  fill(byId("about"), title, () => about.map((sentence) => element("p", "", sentence)));
}

function groups(offers, board) {
  return offers.groups.flatMap((label) => {
    const able = offers.players.filter((offer) => offer.group === label && offer.boards.includes(board));
    const group = Object.assign(element("optgroup"), { label });
    group.append(
      ...able.map((offer) => Object.assign(new Option(shortLabel(offer), offer.id), { title: offer.label })),
    );
    return able.length ? [group] : [];
  });
}

function drawTuning(name, { typed, faults }, offers) {
  byId(`${name}-tuning`).hidden = !typed;
  if (!typed) return;
  byId(`${name}-depth`).max = offers.max_depth;
  for (const key of TUNING) {
    const field = byId(`${name}-${key}`);
    if (field.value !== typed[key]) field.value = typed[key];
    field.setAttribute("aria-invalid", String(key in faults));
  }
  drawFault(`${name}-fault`, Object.values(faults)[0] ?? "");
}

// What a person has typed stays until another game begins, or until play has gone on after its refusal.
function drawPaste({ moves, seed, pasteFault }) {
  const box = byId("moves");
  const isNewGame = written.seed !== null && written.seed !== seed;
  const isPassedOver = written.pasteFault && !pasteFault && written.moves !== moves;
  const text = isNewGame || isPassedOver || box.value === written.text ? moves : null;
  if (text !== null && box.value !== text) box.value = text;
  written = { text: text ?? written.text, seed, moves, pasteFault };
  box.setAttribute("aria-invalid", String(Boolean(pasteFault)));
  drawFault("paste-fault", pasteFault);
}

// It is under the field that the person is typing in, which may be at the edge of the screen.
function drawFault(id, text) {
  const isNew = text && byId(id).textContent !== text;
  write(id, text);
  if (isNew && byId(id).parentElement.contains(document.activeElement)) byId(id).scrollIntoView({ block: "nearest" });
}
