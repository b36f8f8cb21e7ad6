"""An n-tuple agent's learned values, as other parts borrow them: to order a search, or to export the agent."""

from dataclasses import dataclass

from c4agents.learners.ntuple.network import Network
from c4agents.learners.returns import VALUES
from c4agents.settings import SearchOptions
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array


@dataclass(frozen=True)
class NTupleValues:
    board: Board
    network: Network


@dataclass(frozen=True)
class NTupleForm(NTupleValues):
    """An n-tuple player's portable form."""

    search: SearchOptions


@dataclass(frozen=True)
class NTuplePlayer:
    """What the n-tuple searches have in common."""

    board: Board
    network: Network

    score_scale = VALUES

    def scores(self, positions: Positions) -> Array:
        raise NotImplementedError

    def expected_results(self, positions: Positions) -> Array:
        return self.scores(positions).max(axis=1).clip(-1, 1)

    @property
    def ordering_values(self) -> NTupleValues:
        return NTupleValues(self.board, self.network)


def ordering_network(player: object, board: Board) -> Network | None:
    """That of the player's `ordering_values`, if it has some for this board."""
    values = getattr(player, "ordering_values", None)
    return values.network if isinstance(values, NTupleValues) and values.board == board else None
