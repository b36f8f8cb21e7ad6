"""Plays by a network's policy, or by its values."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from c4agents.bots.scoring import allowed_columns, is_sensible
from c4agents.portable import NeuralForm
from c4agents.searches.maximin import ROUNDING, search_scores, unaided_scores
from c4agents.searches.scale import VALUES
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import ByScores, check_board
from c4env.player.declarations import REPEATABLE, Guarantees, Scale, guarantees_of
from c4env.runtime.kernels import Array

if TYPE_CHECKING:
    from c4agents.learners.neural.model import Model

_CHANCES = Scale("how likely its network is to choose the column.", (0, 1))


@dataclass(frozen=True)
class NetworkValues:
    """A network as the searches take it."""

    model: "Model"

    @property
    def board(self) -> Board:
        return self.model.encoder.board

    @property
    def guarantees(self) -> Guarantees:
        """A user's network may use chance, or keep a state."""
        return REPEATABLE & guarantees_of(self.model.network)

    @property
    def foresight(self) -> bool:
        """Whether the rules tell a tree search which moves win or lose at once."""
        return is_sensible(self.model.encoder.mask)

    def expected_results(self, positions: Positions) -> Array:
        return self.model.symmetric_values(positions)

    def policy(self, positions: Positions) -> tuple[Array, Array]:
        return self.model.policy(positions)


@dataclass(frozen=True)
class NeuralPlayer(ByScores):
    """At depth 0 it plays the policy's likeliest move, and at depth 1 the move that leads to the best value."""

    model: "Model"
    depth: int
    symmetric: bool = True  # a little stronger, at twice the cost
    knows_endings: bool = True  # it has learned the values of finished games too
    has_action_values: bool = False  # which it then shows at depth 0, in place of chances

    rounding = ROUNDING

    @property
    def values(self) -> NetworkValues:
        return NetworkValues(self.model)

    @property
    def board(self) -> Board:
        return self.model.encoder.board

    @property
    def is_unaided(self) -> bool:
        """It plays by the values of the next positions, with no word from the rules on which of those are won."""
        return self.depth == 1 and self.knows_endings and self.model.encoder.mask == "legal"

    @property
    def guarantees(self) -> Guarantees:
        return self.values.guarantees

    @property
    def score_scale(self) -> Scale:
        return _CHANCES if self.depth == 0 and not self.has_action_values else VALUES

    def portable(self) -> NeuralForm:
        return NeuralForm(self)

    def scores(self, positions: Positions, skip_obvious: bool = False) -> Array:
        check_board(self.board, positions)
        if not len(positions):
            return np.empty((0, self.board.columns))
        if self.depth == 0 and self.has_action_values:
            worth = self.model.infer(positions, lambda packed: [self.model.action_values(packed)])[0]
            return np.where(allowed_columns(positions, self.model.encoder.mask), np.tanh(worth), -np.inf)
        if self.depth == 0:
            return np.where(positions.masks(), np.exp(self.model.policy(positions)[0]), -np.inf)
        evaluate = self.model.symmetric_values if self.symmetric else self.model.values
        merge = self.model.device.type == "cpu"  # a GPU values a position before a repeat is found
        if self.is_unaided:
            return unaided_scores(positions, evaluate, merge)
        return search_scores(positions, self.depth, evaluate, skip_obvious, merge)

    def expected_results(self, positions: Positions) -> Array:
        return self.scores(positions).max(axis=1).clip(-1, 1) if self.depth else self.model.values(positions)

    def rank(self, positions: Positions) -> Array:
        return self.scores(positions, skip_obvious=True)
