// Puts a player's claims into words. A claim says: to move after its `start`, the player gets at least its `goal`.

import { sizeOf } from "./board.js";
import { NAMES, madeBy } from "./seats.js";
import { turnsFrom, wasSeen } from "./state.js";

const RESULTS = { win: "always wins", draw: "never loses" };
const PROMISES = { win: "to win", draw: "never to lose" };
const [SOLVED_BOARD, WINNING_START] = ["7x6", "4"]; // with which perfect play beats anyone

const assuming = (claims) =>
  claims.some((claim) => claim.assumptions.length) ? ", if it has no hidden chance or memory" : "";
const either = (marks) => [marks.slice(0, -1).join(", "), marks.at(-1)].filter(Boolean).join(" or ");

// A claim covers a game that began with its start, and in which the player has made every move of its side since.
export function claimOnGame(scene, index) {
  const { seats, moves, makers, offers } = scene;
  const isItsOwn = (ply) => wasSeen(makers[ply]) && madeBy(ply, scene, offers)?.id === seats[index].id;
  const covers = ({ start }) =>
    start.length % 2 === index && moves.startsWith(start) && turnsFrom(start.length, moves).every(isItsOwn);
  const covering = (seats[index].claims ?? []).filter(covers);
  const claim = covering.find(({ goal }) => goal === "win") ?? covering[0];
  return claim ? `Proven ${PROMISES[claim.goal]} as ${NAMES[index]} in this game${assuming([claim])}.` : "";
}

// All that is proven of a player, for someone who has not met a move string.
export function claimsInFull({ label, claims: byBoard }, board) {
  const claims = byBoard[board];
  if (!claims.length) return [];
  const starting = (test) => claims.filter(({ start }) => test(start.length));
  const results = [
    `This is proven of ${label}, by trying every way to play against it${assuming(claims)}:`,
    ...starting((plies) => plies === 0).map(({ goal }) => `When it moves first, it ${RESULTS[goal]}.`),
    ...asSecondPlayer(starting((plies) => plies === 1), board),
    ...starting((plies) => plies > 1).map(afterOpening),
  ];
  return [
    results.join(" "),
    `The proof holds only while ${label} makes every move of its side. ` +
      "In a position that is set up for it, as in a test, it can make mistakes.",
  ];
}

const afterOpening = ({ start, goal }) =>
  `As ${NAMES[start.length % 2]}, it ${RESULTS[goal]} a game that begins with the columns ${[...start].join(", ")}.`;

function asSecondPlayer(claims, board) {
  if (!claims.length) return [];
  const results = Object.entries(RESULTS).flatMap(([goal, result]) => {
    const starts = claims.filter((claim) => claim.goal === goal).map(({ start }) => start);
    return starts.length ? [`it ${result} if you start in column ${either(starts)}`] : [];
  });
  const open = [...sizeOf(board).marks].filter((mark) => !claims.some(({ start }) => start === mark));
  const beats = (mark) => board === SOLVED_BOARD && mark === WINNING_START;
  const unknown = open.filter((mark) => !beats(mark));
  return [
    `When you move first, ${results.join(", and ")}.`,
    unknown.length > 0 && `Nothing is proven if you start in column ${either(unknown)}.`,
    open.some(beats) && `You can beat it by starting in column ${WINNING_START}, and then making no mistake.`,
  ].filter(Boolean);
}
