// The agent of any kind, with its exceptions and its proofs.

import { depthScores } from "./depth_search.js";
import { columnOf } from "./marks.js";
import { neuralScores } from "./neural.js";
import { Network } from "./ntuple.js";
import { A_PLY } from "./outcomes.js";
import { Position, topColumns } from "./rules.js";
import { selectiveScores } from "./selective_search.js";
import { sequenceScores } from "./sequence.js";
import { lookUp } from "./stored.js";
import { Wariness } from "./wary.js";

const UNSEARCHED = { depth: 1 };

// Each makes a function of a position and a search, which gives the scores of the columns.
const KINDS = {
  ntuple(form, arrays) {
    const network = new Network(form, arrays);
    return (position, { depth, effort }) =>
      effort ? selectiveScores(position, network, effort) : depthScores(position, network, depth);
  },
  sequence(form, arrays, board) {
    const wariness = form.wariness && new Wariness(board, form.wariness);
    return (position) => {
      const scores = sequenceScores(position, form, arrays);
      return wariness ? wariness.restricted(position, scores) : scores;
    };
  },
  neural: (form, arrays) => (position) => neuralScores(position, form, arrays),
};

export function agentOf(board, form, arrays) {
  const ownScores = KINDS[form.kind](form, arrays, board);

  function scores(position, search) {
    const own = ownScores(position, search);
    const recorded = lookUp(arrays.exception_keys, arrays.exception_columns, position.key());
    if (recorded !== undefined) own[recorded] = Math.max(...own) + A_PLY;
    return own;
  }

  // Whether its moves without search have led here from this start. One searched move could leave the proof.
  function isProven(moves, start) {
    if (!moves.startsWith(start) || (moves.length - start.length) % 2) return false;
    const position = new Position(board, start);
    for (let ply = start.length; ply < moves.length; ply += 2) {
      if (!topColumns(scores(position, UNSEARCHED)).includes(columnOf(moves[ply]))) return false;
      position.play(columnOf(moves[ply]));
      position.play(columnOf(moves[ply + 1]));
    }
    return true;
  }

  return ({ moves, search, proven_from }) =>
    scores(new Position(board, moves), proven_from.some((start) => isProven(moves, start)) ? UNSEARCHED : search);
}
