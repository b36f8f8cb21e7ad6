// Games that come from elsewhere, as a link or a pasted text, and the link that sends this one.

import { need } from "./answers.js";
import { PERSON, address, linked } from "./state.js";

const BOARD_OF_LINKS = "7x6";
const QUERY = /\?(?:[^\s?#<>"“”()[\]]*&)?moves=[^\s#<>"“”()[\]]*/g;
const PUNCTUATION = /[.,;:!?'’`*]+$/; // of the sentence round a link

export function boardOf({ board, namesGame }, offers) {
  return board ?? (namesGame && offers.boards.includes(BOARD_OF_LINKS) ? BOARD_OF_LINKS : offers.players[0].boards[0]);
}

export const notOffered = (board, offers) =>
  `The link's board “${board.slice(0, 20)}” isn't offered. ${offers.lacks_board}`;

// What the Moves box was given: { game } once it is known to be one, or { error }. Until then, the game at hand stays.
// A pasted game is there to be looked at, so it is paused.
export function readPaste({ pasted, board, players }, offers) {
  if (pasted === null) return {};
  if (!pasted.trim()) return { error: "The box is empty. Paste a link, or a game's columns in order, such as 4453." };
  const queries = [...new Set(pasted.match(QUERY)?.map((query) => query.replace(PUNCTUATION, "")))];
  if (queries.length > 1) return { error: `This text has ${queries.length} links. Paste one of them.` };
  if (queries.length) return readLink(linked(queries[0]), offers);
  const { answer, error } = need("read", { board, text: pasted });
  if (!answer) return { error };
  const { moves, passed_over } = answer;
  const notice = passed_over ? `Loaded the moves ${moves}, and passed over “${passed_over.slice(0, 60)}”.` : null;
  return { game: { moves, makers: [], notice, paused: players[moves.length % 2] !== PERSON } };
}

// A link brings its board and players along.
function readLink(link, offers) {
  const board = boardOf(link, offers);
  if (!offers.boards.includes(board)) return { error: notOffered(board, offers) };
  const { answer, error } = need("state", { board, moves: link.moves });
  if (!answer) return { error };
  const { moves } = answer;
  return { game: { ...link, board, moves, notice: "", paused: link.players[moves.length % 2] !== PERSON } };
}

// The address of a file names the sender's folders, and opens nowhere else.
export function linkToSend() {
  const { protocol, origin, pathname } = location;
  return (protocol.startsWith("http") ? origin + pathname : pathname.split("/").at(-1)) + address();
}
