"""An n-tuple agent's learned values, as searches and exports take them."""

from dataclasses import dataclass

import numpy as np

from c4agents.learners.ntuple.network import UNIT, Network, empty_places, position_output
from c4agents.learners.ntuple.patterns import locate
from c4agents.searches.scale import VALUES, proven_score
from c4agents.settings import SearchOptions
from c4env.game.bitboard import shape_of
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import ByScores, check_board
from c4env.player.declarations import REPEATABLE
from c4env.runtime.kernels import Array, inline, kernel


@dataclass(frozen=True)
class NTupleValues:
    board: Board
    network: Network

    guarantees = REPEATABLE

    def expected_results(self, positions: Positions) -> Array:
        check_board(self.board, positions)
        out = np.empty(len(positions))
        _evaluate(self.board.code, self.network, positions.bits, empty_places(self.network, 1)[0], out)
        return out


@dataclass(frozen=True)
class NTupleForm(NTupleValues):
    """An n-tuple player's portable form."""

    search: SearchOptions


@dataclass(frozen=True)
class NTuplePlayer(ByScores):
    """A base for the two searches that are compiled with the network, whose values are too quick for batches."""

    board: Board
    network: Network

    score_scale = VALUES

    def expected_results(self, positions: Positions) -> Array:
        return self.scores(positions).max(axis=1).clip(-1, 1)

    @property
    def values(self) -> NTupleValues:
        return NTupleValues(self.board, self.network)

    ordering_values = values


def ordering_network(player: object, board: Board) -> Network | None:
    """That of the player's `ordering_values`, if it has some for this board."""
    values = getattr(player, "ordering_values", None)
    return values.network if isinstance(values, NTupleValues) and values.board == board else None


UNSEARCHED: SearchOptions = {"depth": 1}
# The compiled searches compare a network's outputs, and beyond them the proven wins and losses.
SATURATED = 10 * UNIT  # up to here, different outputs have different scores
LEARNED = 2**32  # beyond any output
WIN = 2**40  # less the number of discs once the game is won
INFINITY = 2 * WIN


@inline
def as_score(value: int) -> float:
    if abs(value) < LEARNED:
        return np.tanh(value / UNIT)
    return np.sign(value) * proven_score(WIN - abs(value))


@kernel
def _evaluate(code: int, network: Network, bits: Array, places: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        locate(network.patterns, bits[i, 0], bits[i, 1], places)
        out[i] = as_score(position_output(network, bits[i, 0], bits[i, 1], shape, places))
