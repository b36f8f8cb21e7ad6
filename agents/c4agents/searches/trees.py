"""Search trees as arrays, also for the `mcts` bot: how a node is added, and how a result is backed up.

A node is a position, and has a row in every array. What is known of a move is kept in its column of that row, for
the side that makes the move. One set of arrays can hold many trees.
"""

from typing import NamedTuple

import numpy as np

from c4agents.searches.scale import proven_score
from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    column_cells,
    has_line,
    playable_cells,
    safe_moves,
    winning_moves,
)
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.machine import count_bits

MAX_SIMULATIONS = 500_000  # fewer than the score of a win, which no count of visits may outrank
NO_NODE = -1

# A proven move has 0 for a draw. For a win it has 1 + the cells that are empty at the end, and for a loss minus that.
UNPROVEN = 127
CLOSED = -127  # a full column, which is worse than any loss


class Tree(NamedTuple):
    bits: Array  # (nodes, 2): the position
    parents: Array  # (nodes, 2) int32: the node and the column that lead here; a root has NO_NODE
    children: Array  # (nodes, columns) int32: the node that the move leads to, or NO_NODE
    visits: Array  # (nodes, columns) int32: the simulations that went through the move
    totals: Array  # (nodes, columns) float32: the sum of their results, each from -1 to 1
    proofs: Array  # (nodes, columns) int8


def new_tree(nodes: int, board: Board) -> Tree:
    """Room for `nodes` nodes. A row means nothing until a node is put there."""
    moves = (nodes, board.columns)
    return Tree(
        bits=np.empty((nodes, 2), board.dtype),
        parents=np.empty((nodes, 2), np.int32),
        children=np.empty(moves, np.int32),
        visits=np.empty(moves, np.int32),
        totals=np.empty(moves, np.float32),
        proofs=np.empty(moves, np.int8),
    )


def with_proofs(estimates: Array, proofs: Array, board: Board) -> Array:
    """Moves' scores on the searches' scale: their `estimates`, except where they are proven."""
    proven = np.sign(proofs) * proven_score(board.cells + 1 - np.abs(proofs.astype(np.int64)))
    return np.where(proofs == UNPROVEN, estimates, np.where(proofs == CLOSED, -np.inf, proven))


@inline
def add_root(tree: Tree, node: int, own: Bits, occupied: Bits, foresight: bool, shape: Shape) -> None:
    """With `foresight`, the moves that win at once or let the opponent do so are proven from the start."""
    tree.bits[node, 0], tree.bits[node, 1], tree.parents[node, 0] = own, occupied, NO_NODE
    playable, empty = playable_cells(occupied, shape), shape.cells - count_bits(occupied)
    wins = winning_moves(own, occupied, shape) if foresight else 0
    safe = safe_moves(own, occupied, shape) if foresight else playable
    for column in range(shape.columns):
        cell = playable & column_cells(column, shape)
        tree.children[node, column], tree.visits[node, column], tree.totals[node, column] = NO_NODE, 0, 0
        tree.proofs[node, column] = (
            CLOSED if not cell else empty if cell & wins else UNPROVEN if cell & safe else 1 - empty
        )


@inline
def try_move(tree: Tree, parent: int, column: int, node: int, foresight: bool, shape: Shape) -> bool:
    """Make a move for the first time. Either that proves it, or its position becomes `node` and this returns True."""
    own, occupied = tree.bits[parent, 0], tree.bits[parent, 1]
    own, occupied = after_move(own, occupied, playable_cells(occupied, shape) & column_cells(column, shape))
    if has_line(own ^ occupied, shape):
        tree.proofs[parent, column] = 1 + shape.cells - count_bits(occupied)
    elif occupied == shape.all_cells:
        tree.proofs[parent, column] = 0
    else:
        add_root(tree, node, own, occupied, foresight, shape)
        proof = node_proof(tree, node)
        if proof == UNPROVEN:
            tree.parents[node, 0], tree.parents[node, 1], tree.children[parent, column] = parent, column, node
            return True
        tree.proofs[parent, column] = -proof
    return False


@inline
def node_proof(tree: Tree, node: int) -> int:
    """A position is proven once one move is proven to win, or all its moves are proven."""
    best, open_moves = CLOSED, False
    for column in range(tree.proofs.shape[1]):
        if tree.proofs[node, column] == UNPROVEN:
            open_moves = True
        else:
            best = max(best, tree.proofs[node, column])
    return UNPROVEN if open_moves and best <= 0 else best


@inline
def back_up(tree: Tree, node: int, column: int, result: float) -> None:
    """Credit a simulation's `result`, for the side that played `column` in `node`, to every move on the way there."""
    while node != NO_NODE:
        tree.visits[node, column] += 1
        tree.totals[node, column] += result
        node, column, result = tree.parents[node, 0], tree.parents[node, 1], -result


@inline
def back_up_proof(tree: Tree, node: int, column: int) -> None:
    """End a simulation at a proven move. The moves above it are proven too, as far as that follows."""
    while tree.parents[node, 0] != NO_NODE and node_proof(tree, node) != UNPROVEN:
        proof = node_proof(tree, node)
        node, column = tree.parents[node, 0], tree.parents[node, 1]
        tree.proofs[node, column] = -proof
    back_up(tree, node, column, float(np.sign(tree.proofs[node, column])))
