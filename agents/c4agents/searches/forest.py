"""Tree search on a policy and values: a tree for each position, and one new leaf from every tree in a batch.

The `k`-th node of tree `i` is the row `k * trees + i`, so the first rows are the roots.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4agents.searches.trees import (
    NO_NODE,
    UNPROVEN,
    Tree,
    add_root,
    back_up,
    back_up_proof,
    new_tree,
    node_proof,
    try_move,
)
from c4env.game.bitboard import Shape, shape_of
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.threads import check_time

ANY_MOVE = -1
_MOST_NODES = 2**20  # in one forest, at about 150 bytes each

Appraise = Callable[[Positions], tuple[Array, Array]]  # each move's log-probability, and the value for the side to move


@dataclass(frozen=True)
class Puct:
    """The constants of the PUCT rule."""

    weight: float = 1.2  # of the priors, for values from -1 to 1
    temperature: float = 2.0  # priors are flatter than the policy, which is often too sure of itself to be searched by


USUAL_PUCT = Puct()


class Guesses(NamedTuple):
    """What the network made of each node."""

    priors: Array  # (nodes, columns) float32, in proportion
    values: Array  # (nodes,) float32
    weight: float  # of the priors


class Forest:
    """With `foresight` the rules tell it which moves win or lose at once; without, it finds out by trying them."""

    def __init__(
        self, roots: Positions, appraise: Appraise, simulations: int, foresight: bool, puct: Puct = USUAL_PUCT
    ) -> None:
        self.board, self.count, self._appraise, self._foresight = roots.board, len(roots), appraise, foresight
        nodes = self.count * _room(roots, simulations)
        self.tree = new_tree(nodes, self.board)
        priors = np.empty((nodes, self.board.columns), np.float32)
        self.guesses = Guesses(priors, np.empty(nodes, np.float32), float(puct.weight))
        self._temperature = puct.temperature
        self._sizes, self._leaves, self._done = np.ones(self.count, np.int64), np.arange(self.count), 0
        plant(self.board.code, roots.bits, self.tree, foresight)
        self.log_policy, values = appraise(roots)
        _note(self.tree, self.guesses, self._leaves, np.exp(self.log_policy / self._temperature), values)

    def simulate(self, first_moves: Array | None = None) -> None:
        """One simulation in each tree whose choice is open. It starts with the given move, or by the PUCT rule."""
        check_time()
        self._done += 1
        first_moves = np.full(self.count, ANY_MOVE) if first_moves is None else first_moves
        growth = self._sizes, self._done, self._foresight
        leaves = self._leaves[: _grow(self.board.code, self.tree, self.guesses, first_moves, *growth, self._leaves)]
        if len(leaves):
            log_policy, values = self._appraise(Positions(self.board, self.tree.bits.take(leaves, axis=0)))
            _note(self.tree, self.guesses, leaves, np.exp(log_policy / self._temperature), values)

    def is_settled(self) -> bool:
        """No further simulation could change any choice."""
        return _are_settled(self.tree, self.count)

    def roots(self) -> Tree:
        return Tree(*(array[: self.count] for array in self.tree))


def parts(positions: Positions, simulations: int) -> Iterator[slice]:
    """Shares of a batch, each of which makes a forest of limited memory."""
    size = max(1, _MOST_NODES // _room(positions, simulations))
    return (slice(start, start + size) for start in range(0, len(positions), size))


def _room(positions: Positions, simulations: int) -> int:
    """The nodes of one tree: the root, a leaf for each simulation, and as many again, and a game, for forced moves."""
    return 1 + 2 * simulations + positions.board.cells


@inline
def is_settled(tree: Tree, node: int) -> bool:
    """The position is proven, or all its moves but one are proven to lose."""
    choices = 0
    for proof in tree.proofs[node]:
        choices += proof >= 0
    return choices == 1 or node_proof(tree, node) != UNPROVEN


@inline
def expected_value(tree: Tree, guesses: Guesses, node: int) -> float:
    """The mean of the network's value and the results of the moves that are not yet proven."""
    total, count = guesses.values[node], 1
    for column in range(tree.proofs.shape[1]):
        if tree.proofs[node, column] == UNPROVEN:
            total, count = total + tree.totals[node, column], count + tree.visits[node, column]
    return total / count


@inline
def move_value(tree: Tree, node: int, column: int, untried: float) -> float:
    if tree.proofs[node, column] != UNPROVEN:
        return float(np.sign(tree.proofs[node, column]))
    return tree.totals[node, column] / tree.visits[node, column] if tree.visits[node, column] else untried


@inline
def _select(tree: Tree, guesses: Guesses, node: int) -> int:
    """The PUCT rule: a move's mean result, and a bonus that grows with its prior and shrinks with its visits."""
    visits, priors = 1, 1e-30
    for column in range(tree.proofs.shape[1]):
        visits += tree.visits[node, column]
        priors += guesses.priors[node, column] * (tree.proofs[node, column] == UNPROVEN)
    reach, untried = guesses.weight * math.sqrt(visits) / priors, expected_value(tree, guesses, node)
    best, chosen, is_root = -np.inf, 0, tree.parents[node, 0] == NO_NODE
    for column in range(tree.proofs.shape[1]):
        if tree.proofs[node, column] == UNPROVEN:
            bonus = reach * guesses.priors[node, column] / (1 + tree.visits[node, column])
            bound = move_value(tree, node, column, untried) + bonus
        else:  # a draw must count in the moves above it, but at a root a visit to it would tell nothing
            bound = 0.0 if tree.proofs[node, column] == 0 and not is_root else -np.inf
        if bound > best:
            best, chosen = bound, column
    return chosen


@inline
def _find_leaf(
    tree: Tree, guesses: Guesses, root: int, column: int, sizes: Array, hasten: bool, foresight: bool, shape: Shape
) -> int:
    """The new node for the network to judge, or NO_NODE if the simulation ended in a proof.

    With `hasten` it goes on past a new node that has only one move, which the network need not see.
    """
    node = root
    while tree.proofs[node, column] == UNPROVEN:
        child = tree.children[node, column]
        if child == NO_NODE:
            child = sizes[root] * len(sizes) + root
            if not try_move(tree, node, column, child, foresight, shape):
                break
            sizes[root] += 1
            if not (hasten and is_settled(tree, child)):
                return child
            guesses.values[child] = 0
            for each in range(shape.columns):
                guesses.priors[child, each] = 1
        node, column = child, _select(tree, guesses, child)
    back_up_proof(tree, node, column)
    return NO_NODE


@kernel
def plant(code: int, bits: Array, tree: Tree, foresight: bool) -> None:
    shape = shape_of(code)
    for root in range(len(bits)):
        add_root(tree, root, bits[root, 0], bits[root, 1], foresight, shape)


@kernel
def _grow(
    code: int, tree: Tree, guesses: Guesses, first_moves: Array, sizes: Array, done: int, foresight: bool, leaves: Array
) -> int:
    """List the new leaves, and return their number."""
    shape = shape_of(code)
    count = 0
    for root in range(len(sizes)):
        if not is_settled(tree, root):
            column = _select(tree, guesses, root) if first_moves[root] == ANY_MOVE else first_moves[root]
            leaves[count] = _find_leaf(tree, guesses, root, column, sizes, sizes[root] <= 2 * done, foresight, shape)
            count += leaves[count] != NO_NODE
    return count


@kernel
def _note(tree: Tree, guesses: Guesses, leaves: Array, priors: Array, values: Array) -> None:
    for i, leaf in enumerate(leaves):
        guesses.values[leaf] = values[i]
        for column in range(priors.shape[1]):
            guesses.priors[leaf, column] = priors[i, column]
        back_up(tree, tree.parents[leaf, 0], tree.parents[leaf, 1], -values[i])


@kernel
def _are_settled(tree: Tree, roots: int) -> bool:
    root = 0
    while root < roots and is_settled(tree, root):
        root += 1
    return root == roots
