// Where an exported page's answers come from, in place of the server: the rules, and the agent in its worker.

import { bars } from "./bars.js";
import { upTo } from "./dom.js";
import { columnMarks } from "./marks.js";
import { Refusal, asMarks, pastedMoves, positionAfter } from "./reading.js";
import { scrambled, topColumns } from "./rules.js";
import { NAMES } from "./seats.js";
import { EXPORTED, scoresOf, startWorker } from "./thinker.js";

const { board, offers, scale } = EXPORTED;
const playerOf = (id) => offers.players.find((player) => player.id === id);

const ROUTES = {
  offers() {
    setTimeout(startWorker); // so that it is ready for the first move
    return offers;
  },

  state(question) {
    const moves = asMarks(question.moves, board);
    const position = positionAfter(moves, board);
    const { owners, stride, lines, counts, side } = position;
    const grid = (valueOf) =>
      upTo(board.rows).map((row) =>
        upTo(board.columns).map((column) => valueOf(column * stride + board.rows - 1 - row)),
      );
    const winning = lines.filter((_, line) => counts[2 * line + 1 - side] === board.connect).flat();
    return {
      moves,
      discs: grid((cell) => owners[cell] + 1),
      winning: grid((cell) => winning.includes(cell)),
      finished: position.isOver(),
      outcome: position.isWon() ? `${NAMES[1 - side]} wins` : position.isFull() ? "Draw" : `${NAMES[side]} to move`,
    };
  },

  async move(question, signal) {
    return ROUTES.state({ moves: question.moves + columnMarks(board.columns)[(await choice(question, signal)) - 1] });
  },

  async hint({ moves }, signal) {
    const [{ id, label }] = offers.players;
    return { column: await choice({ moves, player: id, seed: 0 }, signal), label };
  },

  async thoughts({ moves, player }, signal) {
    const position = livePosition(moves);
    const own = player && (await scoresOf(playerOf(player), moves, signal));
    const scores = own ? own.map((score) => (Number.isFinite(score) ? score : null)) : null;
    const open = position.everyColumn.map((column) => position.isOpen(column));
    return { scores, open, noise: playerOf(player)?.noise ?? 0, bars: scores && bars(scale, scores) };
  },

  read: ({ text }) => ({ moves: pastedMoves(text, board), passed_over: "" }),
};

function livePosition(moves) {
  const position = positionAfter(moves, board);
  if (position.isOver()) throw new Refusal("This game is already over.");
  return position;
}

// A column, counted from 1. Chance breaks ties, and makes the moves that are noise.
async function choice({ moves, player, seed }, signal) {
  const draw = (number) => (scrambled(scrambled(seed) + number) >>> 0) / 2 ** 32;
  const position = livePosition(moves);
  const isNoise = draw(1) < playerOf(player).noise;
  const columns = topColumns(isNoise ? position.scored(() => 0) : await scoresOf(playerOf(player), moves, signal));
  return columns[Math.floor(draw(2) * columns.length)] + 1;
}

// Gives { answer }, or { error, refused } where `refused` says that asking again is of no use.
export async function ask(route, question, signal) {
  try {
    return { answer: await ROUTES[route](question, signal) };
  } catch (error) {
    if (error instanceof Refusal) return { error: error.message, refused: true };
    return { error: `The agent can't run in this browser. ${error.message}` };
  }
}
