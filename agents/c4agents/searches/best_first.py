"""The option `effort`: best-first minimax, which keeps extending the line that both sides now think best.

Each step adds one position to every tree of a batch, and values all of that position's moves. A move's `totals` in the
tree is its minimax value so far. The `k`-th node of tree `i` is the row `k * trees + i`.
"""

import math

import numpy as np

from c4agents.searches.forest import is_settled, parts, plant
from c4agents.searches.maximin import ROUNDING
from c4agents.searches.scale import Search
from c4agents.searches.trees import NO_NODE, UNPROVEN, Tree, new_tree, node_proof, try_move, with_proofs
from c4env.errors import whole_number
from c4env.game.bitboard import shape_of
from c4env.game.positions import Positions
from c4env.player.declarations import Guarantees
from c4env.player.searches import Values
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import plain
from c4env.runtime.threads import check_time

MAX_EFFORT = 1_000_000
_CURIOSITY = 0.3  # for moves that were seldom tried. With none, one wrong value can hide a good move for ever


class BestFirst(Search):
    """Values about `effort` positions a move."""

    rounding = ROUNDING

    def __init__(self, values: Values, effort: int) -> None:
        super().__init__(values)
        self.effort = whole_number("effort", effort, 1, MAX_EFFORT)
        # A network's rounding varies with the batch, and may turn the search another way.
        self.guarantees = Guarantees(no_chance=True) & self.values_guarantees()

    def search(self, positions: Positions) -> Array:
        scores = np.empty((len(positions), positions.board.columns))
        for part in parts(positions, self.effort // 2):
            scores[part] = self._grown(positions[part])
        return scores

    def _grown(self, roots: Positions) -> Array:
        board, count = roots.board, len(roots)
        tree, spent = new_tree(count * (self.effort + 1), board), np.zeros(count, np.int64)
        plant(board.code, roots.bits, tree, True)
        leaves, growing, step = np.arange(count), np.arange(count), 0
        while len(growing):
            check_time()
            rows, columns = np.nonzero(tree.proofs[leaves] == UNPROVEN)
            later = Positions(board, tree.bits[leaves[rows]]).play(columns)
            if (live := ~later.finished()).any():
                tree.totals[leaves[rows[live]], columns[live]] = -self.values.expected_results(later[live])
            spent[growing] += np.maximum(1, np.bincount(leaves[rows] % count, minlength=count)[growing])
            _back_up(tree, leaves)
            growing, step = growing[spent[growing] < self.effort], step + 1
            found = np.empty(len(growing), np.int64)
            _extend(board.code, tree, growing, step * count, found)
            growing, leaves = growing[found != _SETTLED], found[found >= 0]
        return with_proofs(tree.totals[:count], tree.proofs[:count], board)


_SETTLED = -2  # in place of a new leaf, beside NO_NODE: no further step could change the choice


@inline
def _most_promising(tree: Tree, node: int) -> int:
    visits = 1
    for tries in tree.visits[node]:
        visits += tries
    best, chosen = -np.inf, 0
    for column in range(tree.proofs.shape[1]):
        bound = tree.totals[node, column] + _CURIOSITY * math.sqrt(math.log(visits) / (1 + tree.visits[node, column]))
        if tree.proofs[node, column] == UNPROVEN and bound > best:
            best, chosen = bound, column
    return chosen


@inline
def _pass_up(tree: Tree, node: int) -> None:
    """Give each move on the way to `node` its new minimax value, or its proof."""
    while tree.parents[node, 0] != NO_NODE:
        best, proof = -1.0, node_proof(tree, node)
        for column in range(tree.proofs.shape[1]):
            is_proven = tree.proofs[node, column] != UNPROVEN
            best = max(best, np.sign(tree.proofs[node, column]) if is_proven else tree.totals[node, column])
        node, column = tree.parents[node, 0], tree.parents[node, 1]
        tree.totals[node, column], tree.proofs[node, column] = -best, UNPROVEN if proof == UNPROVEN else -proof


@kernel
def _back_up(tree: Tree, leaves: Array) -> None:
    for leaf in leaves:
        _pass_up(tree, leaf)


@kernel
def _extend(code: int, tree: Tree, roots: Array, first_row: int, leaves: Array) -> None:
    """For each root: its new leaf, NO_NODE if its line ended in a proof, or `_SETTLED`."""
    shape = shape_of(code)
    for i, root in enumerate(roots):
        node, leaves[i] = plain(root), _SETTLED
        while leaves[i] == _SETTLED and not is_settled(tree, root):
            column = _most_promising(tree, node)
            tree.visits[node, column] += 1
            if tree.children[node, column] != NO_NODE:
                node = plain(tree.children[node, column])
            elif try_move(tree, node, column, first_row + root, True, shape):
                leaves[i] = first_row + root
            else:
                leaves[i] = NO_NODE
                _pass_up(tree, node)
