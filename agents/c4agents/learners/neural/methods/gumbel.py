"""The search of Gumbel AlphaZero (Danihelka and others, 2022), which improves a policy with few simulations.

Gumbel noise on the logits makes their order a draw from the policy. The simulations go to the best moves in that order,
whose number halves as the search goes on, while the results count more and more beside the logits.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4agents.searches.forest import ANY_MOVE, Forest, Guesses, expected_value, is_settled, move_value
from c4agents.searches.trees import UNPROVEN, Tree, node_proof
from c4env.runtime.kernels import Array, inline, kernel


@dataclass(frozen=True)
class Gumbel:
    """A move's value adds `(visits + the most visits of any move) * scale` times itself to its logit."""

    visits: float = 50.0
    scale: float = 0.2


_USUAL = Gumbel()


class Improvement(NamedTuple):
    columns: Array  # (n,) int64: the move to play, which is a draw from a policy at least as good as the network's
    policy: Array  # (n, columns): the chances that the network should learn
    estimates: Array  # (n,): the value of playing by them, or NaN where a forced move spared the search


def improve(forest: Forest, simulations: int, rng: np.random.Generator, gumbel: Gumbel = _USUAL) -> Improvement:
    constants = float(gumbel.visits), float(gumbel.scale)
    noise = rng.gumbel(size=forest.log_policy.shape)
    logits, values = np.empty((2, *noise.shape))
    first_moves = np.empty(forest.count, np.int64)
    for done in range(simulations):
        _weigh(forest.tree, forest.guesses, forest.log_policy, *constants, logits, values)
        _share_out(forest.tree, logits + noise, done / simulations, first_moves)
        forest.simulate(first_moves)
    _weigh(forest.tree, forest.guesses, forest.log_policy, *constants, logits, values)

    policy = np.exp(logits - logits.max(axis=1, keepdims=True))
    policy /= policy.sum(axis=1, keepdims=True)
    is_known = (forest.roots().visits > 0) | (forest.roots().proofs != UNPROVEN)
    is_known &= logits > -np.inf
    is_searched = is_known.any(axis=1)
    columns = np.where(is_known | ~is_searched[:, None], logits + noise, -np.inf).argmax(axis=1)
    return Improvement(columns, policy, np.where(is_searched, (policy * values).sum(axis=1), np.nan))


@kernel
def _weigh(
    tree: Tree, guesses: Guesses, log_policy: Array, base: float, scale: float, logits: Array, values: Array
) -> None:
    """Each move's value and improved logit. A proof rules out the losing moves, or all but the best."""
    for root in range(len(logits)):
        proof, untried, most = node_proof(tree, root), expected_value(tree, guesses, root), 0
        for visits in tree.visits[root]:
            most = max(most, visits)
        for column in range(logits.shape[1]):
            values[root, column] = value = move_value(tree, root, column, untried)
            is_open = tree.proofs[root, column] >= 0 if proof == UNPROVEN else tree.proofs[root, column] == proof
            logits[root, column] = log_policy[root, column] + (base + most) * scale * value if is_open else -np.inf


@inline
def _rank(scores: Array, root: int, column: int) -> int:
    """0 for the best move."""
    rank = 0
    for other in range(scores.shape[1]):
        rank += scores[root, other] > scores[root, column]
    return rank


@kernel
def _share_out(tree: Tree, scores: Array, progress: float, first_moves: Array) -> None:
    """Sequential halving: the least visited of the best moves, which are all of them at first and two at the end."""
    for root in range(len(scores)):
        first_moves[root] = ANY_MOVE
        if is_settled(tree, root):
            continue
        moves = 0
        for score in scores[root]:
            moves += score > -np.inf
        halvings = int(progress * math.ceil(math.log2(moves)))
        kept, first_in_line = max(2, math.ceil(moves / (1 << halvings))), np.inf
        for column in range(scores.shape[1]):
            rank = _rank(scores, root, column)
            place = tree.visits[root, column] + rank / kept
            if rank < kept and place < first_in_line and tree.proofs[root, column] == UNPROVEN:
                first_in_line, first_moves[root] = place, column
