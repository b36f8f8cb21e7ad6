// The loop: whenever the state changes or an answer comes, draw the scene, and take any step that follows from it.

import { moveOn } from "./actions.js";
import { failure, need, needing, onAnswer } from "./answers.js";
import { showBoard } from "./board.js";
import { draw, drawFailure } from "./draw.js";
import { listen } from "./input.js";
import { sceneOf } from "./scene.js";
import { usualOpponent } from "./seats.js";
import { begin, change, currentState, onChange } from "./state.js";

const BOARD_OF_LINKS = "7x6";

let scene = null;

function refresh() {
  const offers = need("offers").answer;
  if (!offers) return drawFailure(failure());
  const completion = completed(offers);
  if (completion) return change(completion);
  scene = needing(() => sceneOf(currentState(), offers));
  draw(scene, failure());
  advance(scene);
}

// What an address leaves open or gets wrong, if anything.
function completed(offers) {
  const usualBoard = offers.players[0].boards[0];
  const { board, players, namesGame } = currentState();
  if (players[1] === null) return { players: [players[0], usualOpponent(offers)] };
  if (board === null)
    return { board: namesGame && offers.boards.includes(BOARD_OF_LINKS) ? BOARD_OF_LINKS : usualBoard };
  if (offers.boards.includes(board)) return null;
  const notice = `The link's board “${board.slice(0, 20)}” isn't offered, so this is a new game. ${offers.lacks_board}`;
  return { board: usualBoard, moves: "", at: null, notice };
}

function advance(scene) {
  const { game, moves, played, reply, paste, seats } = scene;
  if (game.refused && moves && !played) {
    change({ moves: "", at: null, notice: `The link's game can't be played, so this is a new one. ${game.error}` });
  } else if (game.answer && game.answer.moves !== moves) {
    change({ moves: game.answer.moves, at: null }); // a link had them in numbers or in capitals
  } else if (paste.refused) {
    change({ pasted: null, pasteFault: paste.error });
  } else if (paste.answer) {
    const { moves: pasted, passed_over } = paste.answer;
    const notice = passed_over && `Loaded the moves ${pasted}, and passed over “${passed_over.slice(0, 60)}”.`;
    begin({ moves: pasted, makers: [], notice, paused: seats[pasted.length % 2].isBot }); // it is there to be looked at
    showBoard();
  } else if (reply?.answer) {
    moveOn(scene, reply.answer.moves);
  }
}

onChange(refresh);
onAnswer(refresh);
listen(() => scene);
refresh();
