// Draws the choice of players and board, and the box for pasted moves.

import { claimOnGame, claimsInFull } from "./claims.js";
import { byId, element, fill, write } from "./dom.js";
import { boardLabel, shortLabel } from "./seats.js";
import { PERSON, SEATS, TUNING } from "./state.js";

export function drawSetup(scene) {
  const { offers, board, seats } = scene;
  fill(byId("size"), "boards", () => offers.boards.map((name) => new Option(boardLabel(name), name)));
  byId("size").value = board;
  byId("size").parentElement.hidden = offers.boards.length < 2;
  SEATS.forEach((name, index) => {
    const seat = seats[index];
    fill(byId(name), board, () => [new Option("Person", PERSON), ...groups(offers, board)]);
    if (byId(name).value !== seat.id) byId(name).value = seat.id;
    byId(name).parentElement.style.setProperty("--letters", byId(name).selectedOptions[0].text.length);
    write(`${name}-about`, [seat.about, claimOnGame(scene, index)].filter(Boolean).join(" "));
    drawTuning(name, seat, offers);
  });
  drawPaste(scene);
  drawAbout(offers, board);
}

// An exported page is about one agent.
function drawAbout({ title, about, players }, board) {
  byId("about").hidden = byId("sending").hidden = !about;
  if (!about) return;
  document.title = `Connect Four against ${title}`;
  const paragraphs = [about[0], ...claimsInFull(players[0], board), ...about.slice(1)];
  fill(byId("about"), title, () => paragraphs.map((text) => element("p", "", text)));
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

function drawPaste({ moves, draft, copied, pasteFault }) {
  const box = byId("moves");
  if (box.value !== (draft ?? moves)) box.value = draft ?? moves;
  write("copy", copied && copied === draft ? "Copied" : "Copy link");
  box.setAttribute("aria-invalid", String(Boolean(pasteFault)));
  drawFault("paste-fault", pasteFault);
}

// It is under the field that the person is typing in, which may be at the edge of the screen.
function drawFault(id, text) {
  const isNew = text && byId(id).textContent !== text;
  write(id, text);
  if (isNew && byId(id).parentElement.contains(document.activeElement)) byId(id).scrollIntoView({ block: "nearest" });
}
