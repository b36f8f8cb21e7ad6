// The loop: whenever the state changes or an answer comes, draw the scene, and take any step that follows from it.

import { moveOn } from "./actions.js";
import { failure, need, needing, onAnswer } from "./answers.js";
import { showBoard } from "./board.js";
import { draw, drawFailure } from "./draw.js";
import { listen, takeWaitingInput } from "./input.js";
import { forgetDelivered } from "./learning.js";
import { boardOf, notOffered } from "./links.js";
import { sceneOf } from "./scene.js";
import { usualOpponent } from "./seats.js";
import { begin, change, currentState, onChange, wasSeen } from "./state.js";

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
  const state = currentState();
  if (state.players[1] === null) return { players: [state.players[0], usualOpponent(offers)] };
  if (state.board === null) return { board: boardOf(state, offers) };
  if (offers.boards.includes(state.board)) return null;
  const notice = `${notOffered(state.board, offers)} This is a new game.`;
  return { board: boardOf({}, offers), moves: "", at: null, notice };
}

function advance(scene) {
  const { game, moves, makers, reply, paste } = scene;
  forgetDelivered(scene);
  if (game.refused && moves && !wasSeen(makers.at(-1))) {
    change({ moves: "", at: null, notice: `The link's game can't be played, so this is a new one. ${game.error}` });
  } else if (game.answer && game.answer.moves !== moves) {
    change({ moves: game.answer.moves, at: null }); // a link had them in numbers or in capitals
  } else if (paste.error) {
    change({ pasted: null, pasteFault: paste.error });
  } else if (paste.game) {
    begin(paste.game);
    showBoard();
  } else if (reply?.answer) {
    moveOn(scene, reply.answer.moves, reply.answer.opinion);
  } else {
    takeWaitingInput(scene);
  }
}

onChange(refresh);
onAnswer(refresh);
listen(() => scene);
refresh();
