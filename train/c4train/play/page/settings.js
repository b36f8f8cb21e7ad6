// The controls, and their copy in the address, which is what a reload or a shared link restores.

import { byId } from "./view.js";

export const PERSON = "person";
const SEATS = ["red", "blue"];
let offers;

export const players = () => SEATS.map((seat) => byId(seat).value);
export const label = (id) => offers.players.find((player) => player.id === id)?.label;

// What every question to the server carries.
export function common() {
  const tuned = players().includes("alphabeta") ? Object.keys(offers.tuning) : [];
  return { board: byId("size").value, tuning: Object.fromEntries(tuned.map((key) => [key, byId(key).value])) };
}

// Lists the players of the chosen board, and seats the wanted ones where it can.
export function seat(wanted) {
  const able = offers.players.filter((player) => player.boards.includes(byId("size").value));
  SEATS.forEach((name, index) => {
    const options = [new Option("Person", PERSON), ...able.map((player) => new Option(player.label, player.id))];
    byId(name).replaceChildren(...options);
    byId(name).value = options.some((option) => option.value === wanted[index]) ? wanted[index] : able[0].id;
  });
}

// Sets the controls from the address, and returns its moves.
export function restore(offered) {
  offers = offered;
  const address = new URLSearchParams(location.search);
  const usual = address.has("moves") ? "7x6" : offers.players[0].boards[0];
  byId("size").replaceChildren(...offers.boards.map((board) => new Option(board.replace("x", " × "), board)));
  byId("size").value = offers.boards.includes(address.get("board")) ? address.get("board") : usual;
  seat([address.get("red") ?? PERSON, address.get("blue")]);
  for (const [key, value] of Object.entries(offers.tuning)) byId(key).value = address.get(key) ?? value;
  byId("depth").max = offers.max_depth;
  byId("thinking").checked = address.has("thinking");
  return address.get("moves") ?? "";
}

export function remember(moves) {
  const [red, blue] = players();
  const { board, tuning } = common();
  const address = new URLSearchParams({ moves, board, red, blue });
  for (const [key, value] of Object.entries(tuning)) if (Number(value) !== offers.tuning[key]) address.set(key, value);
  if (byId("thinking").checked) address.set("thinking", "1");
  history.replaceState(null, "", `?${address}`);
}
