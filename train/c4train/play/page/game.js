// The loop: whenever the state changes or an answer comes, draw the scene, and take any step that follows from it.

import { failure, need, needing, onAnswer } from "./answers.js";
import { showBoard } from "./board.js";
import { draw, drawFailure } from "./draw.js";
import { listen } from "./input.js";
import { sceneOf } from "./scene.js";
import { usualOpponent } from "./seats.js";
import { begin, change, onChange, state } from "./state.js";

let scene = null;

function refresh() {
  const offers = need("offers").answer;
  if (!offers) return drawFailure(failure());
  const completion = completed(offers);
  if (completion) return change(completion);
  scene = needing(() => sceneOf(state, offers));
  draw(scene, failure());
  advance(scene);
}

// What an address leaves open or gets wrong, if anything.
function completed(offers) {
  const usualBoard = offers.players[0].boards[0];
  const { board, players } = state;
  if (players[1] === null) return { players: [players[0], usualOpponent(offers)] };
  if (board === null) return { board: usualBoard };
  if (offers.boards.includes(board)) return null;
  const notice = `The link's board “${board.slice(0, 20)}” isn't offered, so this is a new game. c4 web --board adds one.`;
  return { board: usualBoard, moves: "", at: null, notice };
}

function advance({ game, moves, played, reply, paste, seats }) {
  if (game.refused && moves && !played) {
    change({ moves: "", at: null, notice: `The link's game can't be played, so this is a new one. ${game.error}` });
  } else if (paste.refused) {
    change({ pasted: null, pasteFault: paste.error });
  } else if (paste.answer) {
    const { moves: pasted, passed_over } = paste.answer;
    const notice = passed_over && `Loaded the moves ${pasted}, and passed over “${passed_over.slice(0, 60)}”.`;
    begin({ moves: pasted, notice, paused: seats[pasted.length % 2].isBot }); // it is there to be looked at
    showBoard();
  } else if (reply?.answer) {
    change({ moves: reply.answer.moves, played: true });
  }
}

onChange(refresh);
onAnswer(refresh);
listen(() => scene);
refresh();
