"""The option `simulations`: plays any network by tree search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.learners.masks import is_sensible
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.search.forest import USUAL_PUCT, Forest, Puct, parts
from c4agents.learners.proven import proven_score
from c4agents.learners.returns import VALUES
from c4agents.trees import CLOSED, MAX_SIMULATIONS, UNPROVEN
from c4env.errors import number, whole_number
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.game.repeats import without_repeats
from c4env.player import check_board
from c4env.player.declarations import Guarantees, guarantees_of
from c4env.runtime.kernels import Array


@dataclass(frozen=True)
class TreePlayer:
    """Plays the move with the best results, where few visits count against a move. It uses no chance."""

    model: Model
    simulations: int
    puct: Puct = USUAL_PUCT

    score_scale = VALUES

    def __post_init__(self) -> None:
        whole_number("simulations", self.simulations, 1, MAX_SIMULATIONS)
        number("puct", self.puct.weight, 0, 1000)
        number("prior_temperature", self.puct.temperature, 0.5, 1000)

    @property
    def board(self) -> Board:
        return self.model.encoder.board

    @property
    def guarantees(self) -> Guarantees:
        """The network's rounding varies with the batch, and may turn the search another way."""
        return Guarantees(no_chance=True) & guarantees_of(self.model.network)

    def scores(self, positions: Positions) -> Array:
        return self._search(positions, cautious_values)

    def expected_results(self, positions: Positions) -> Array:
        """The mean result of the move that it plays."""
        means = self._search(positions, lambda forest: cautious_values(forest, is_cautious=False))
        return means[np.arange(len(means)), self.scores(positions).argmax(axis=1)].clip(-1, 1)

    def details(self, positions: Positions) -> dict[str, Array]:
        return {"visits": self._search(positions, lambda forest: forest.roots().visits).astype(np.int64)}

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.scores(positions).argmax(axis=1)

    def _search(self, positions: Positions, read: Callable[[Forest], Array]) -> Array:
        """(n, columns): what `read` finds at each position's root. A repeated position is searched once."""
        check_board(self.board, positions)
        distinct, copies = without_repeats(positions)
        found = np.empty((len(distinct), self.board.columns))
        foresight = is_sensible(self.model.encoder.mask)
        for part in parts(distinct, self.simulations):
            forest = Forest(distinct[part], self.model.policy, self.simulations, foresight, self.puct)
            for _ in range(self.simulations):
                if forest.is_settled():
                    break
                forest.simulate()
            found[part] = read(forest)
        return found[copies]


def cautious_values(forest: Forest, is_cautious: bool = True) -> Array:
    """A move's value goes from -1 towards its mean result as its visits grow. Proven wins and losses lie beyond.

    A forced move ends its search early and has no rival, so it gets its mean at once, or else the position's value.
    """
    roots = forest.roots()
    proofs, own_values = roots.proofs.astype(np.int64), forest.guesses.values[: forest.count, None]
    means = np.where(roots.visits > 0, roots.totals / np.maximum(roots.visits, 1), own_values)
    is_forced = (proofs >= 0).sum(axis=1, keepdims=True) == 1
    trust = np.where(is_forced | (not is_cautious), 1, 1 - 1 / np.sqrt(1 + roots.visits))
    proven = np.sign(proofs) * proven_score(forest.board.cells + 1 - np.abs(proofs))
    return np.where(proofs == UNPROVEN, trust * (means + 1) - 1, np.where(proofs == CLOSED, -np.inf, proven))
