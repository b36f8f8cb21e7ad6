"""The `mcts` bot: Monte Carlo tree search by the UCT rule, with random playouts and proven wins and losses."""

import math

import numpy as np

from c4agents.bots.scoring import WIN
from c4agents.searches.trees import (
    CLOSED,
    MAX_SIMULATIONS,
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
from c4env.errors import number, whole_number
from c4env.game.bitboard import Bits, Shape, after_move, has_line, pick_cell, playable_cells, shape_of
from c4env.game.board import Board
from c4env.game.cell_arrays import words_of
from c4env.game.positions import Positions
from c4env.player import best_columns, check_board
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import count_bits
from c4env.runtime.splitmix import next_draw
from c4env.runtime.threads import split_search

_MICROSECONDS = 0.5  # a simulation
_ROOT = 0
_UNTRIED = 1e6  # more than any tried move's bound


class Mcts:
    guarantees = Guarantees(no_memory=True, takes_wins=True)
    score_scale = Scale(
        "how many of its trial games began with the column. It tries good ones most.", certain=MAX_SIMULATIONS
    )

    def __init__(self, board: Board, simulations: int = 1000, exploration: float = 1.4) -> None:
        self.board = board
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self.exploration = number("exploration", exploration, 0, 100)

    def sampled_scores(self, positions: Positions, rng: np.random.Generator) -> Array:
        """Each column's visits. A proven win at the k-th ply from here is 1,000,000 - k, and a loss is minus that."""
        return self._search(positions, rng.integers(2**63, size=len(positions)))

    def scores(self, positions: Positions) -> Array:
        """The scores of one search, which is always the same one for the same position."""
        return self._search(positions, words_of(positions.keys()).sum(axis=1).view(np.int64))

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return best_columns(self.sampled_scores(positions, rng), rng)

    def _search(self, positions: Positions, streams: Array) -> Array:
        check_board(self.board, positions)
        scores = np.full((len(positions), self.board.columns), -np.inf)
        settings = (self.board.code, self.simulations, self.exploration)

        def work(start: int, stop: int, halt: Array) -> None:
            part, tree = slice(start, stop), new_tree(self.simulations + 1, self.board)
            _score(positions.bits[part], streams[part], scores[part], tree, halt, *settings)

        split_search(work, len(positions), _MICROSECONDS * self.simulations)
        return scores


@inline
def _select(tree: Tree, node: int, exploration: float, stream: int) -> tuple[int, int]:
    """An untried move at random, or else the move with the highest upper bound; and the stream's next state."""
    visits = 1
    for column in range(tree.visits.shape[1]):
        visits += tree.visits[node, column]
    reach = exploration * math.sqrt(math.log(visits))
    best, chosen = -np.inf, 0
    for column in range(tree.visits.shape[1]):
        proof, tries = tree.proofs[node, column], tree.visits[node, column]
        if proof != UNPROVEN:
            bound = 0.0 if proof == 0 else -np.inf
        elif tries:
            bound = tree.totals[node, column] / tries + reach / math.sqrt(tries)
        else:
            stream, draw = next_draw(stream)
            bound = _UNTRIED + draw
        if bound > best:
            best, chosen = bound, column
    return chosen, stream


@inline
def _playout(own: Bits, occupied: Bits, stream: int, shape: Shape) -> tuple[float, int]:
    """The result of uniformly random play for the side to move, and the stream's next state."""
    result = 1.0
    while occupied != shape.all_cells:
        stream, draw = next_draw(stream)
        own, occupied = after_move(own, occupied, pick_cell(playable_cells(occupied, shape), draw))
        if has_line(own ^ occupied, shape):
            return result, stream
        result = -result
    return 0.0, stream


@inline
def _simulate(tree: Tree, spare: int, exploration: float, stream: int, shape: Shape) -> int:
    """Walk down to a move that is new or proven, and back up its result. A new position goes in the node `spare`."""
    node = _ROOT
    column, stream = _select(tree, node, exploration, stream)
    while tree.proofs[node, column] == UNPROVEN and tree.children[node, column] != NO_NODE:
        node = tree.children[node, column]
        column, stream = _select(tree, node, exploration, stream)
    if tree.proofs[node, column] == UNPROVEN and try_move(tree, node, column, spare, True, shape):
        result, stream = _playout(tree.bits[spare, 0], tree.bits[spare, 1], stream, shape)
        back_up(tree, node, column, -result)
    else:
        back_up_proof(tree, node, column)
    return stream


@kernel
def _score(
    bits: Array, streams: Array, scores: Array, tree: Tree, halt: Array, code: int, simulations: int, exploration: float
) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        add_root(tree, _ROOT, bits[i, 0], bits[i, 1], True, shape)
        stream, empty = streams[i], shape.cells - count_bits(bits[i, 1])
        for simulation in range(1, simulations + 1):
            if halt[0] or node_proof(tree, _ROOT) != UNPROVEN:
                break
            stream = _simulate(tree, simulation, exploration, stream, shape)
        for column in range(shape.columns):
            proof = tree.proofs[_ROOT, column]
            if proof == UNPROVEN or proof == 0:
                scores[i, column] = tree.visits[_ROOT, column]
            elif proof != CLOSED:
                scores[i, column] = np.sign(proof) * (WIN - (empty - abs(proof)))
