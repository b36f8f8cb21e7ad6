"""The option `simulations`: tree search by the PUCT rule, as in AlphaZero."""

from collections.abc import Callable
from typing import Any

import numpy as np

from c4agents.searches.forest import Forest, Puct, parts
from c4agents.searches.maximin import search_scores
from c4agents.searches.scale import Search
from c4agents.searches.trees import MAX_SIMULATIONS, with_proofs
from c4env.errors import number, whole_number
from c4env.game.positions import Positions
from c4env.player.declarations import Guarantees
from c4env.player.searches import Values
from c4env.runtime.kernels import Array

_LOOK_AHEAD_TEMPERATURE = 0.1  # of the softmax that makes a policy of the moves' values


class TreeSearch(Search):
    """Plays the move with the best results, where few visits count against a move. It uses no chance."""

    choices: Any = None  # a network's rounding varies with the batch, and may turn the search another way

    def __init__(
        self, values: Values, simulations: int, puct: float = Puct.weight, prior_temperature: float = Puct.temperature
    ) -> None:
        super().__init__(values)
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self.puct = Puct(number("puct", puct, 0, 1000), number("prior_temperature", prior_temperature, 0.5, 1000))
        self.guarantees = Guarantees(no_chance=True) & self.values_guarantees()

    def search(self, positions: Positions) -> Array:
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
        """(n, columns): what `read` finds at each position's root."""
        found = np.empty((len(positions), positions.board.columns))
        policy, foresight = getattr(self.values, "policy", self._looked_ahead), getattr(self.values, "foresight", True)
        for part in parts(positions, self.simulations):
            forest = Forest(positions[part], policy, self.simulations, foresight, self.puct)
            for _ in range(self.simulations):
                if forest.is_settled():
                    break
                forest.simulate()
            found[part] = read(forest)
        return found

    def _looked_ahead(self, positions: Positions) -> tuple[Array, Array]:
        """For values that come with no policy: the softmax of the moves' values, and the best of those."""
        scores = search_scores(positions, 1, self.values.expected_results)
        best = scores.max(axis=1)
        return (scores - best[:, None]) / _LOOK_AHEAD_TEMPERATURE, best.clip(-1, 1)


def cautious_values(forest: Forest, is_cautious: bool = True) -> Array:
    """A move's value goes from -1 towards its mean result as its visits grow. Proven wins and losses lie beyond.

    A forced move ends its search early and has no rival, so it gets its mean at once, or else the position's value.
    """
    roots = forest.roots()
    proofs, own_values = roots.proofs.astype(np.int64), forest.guesses.values[: forest.count, None]
    means = np.where(roots.visits > 0, roots.totals / np.maximum(roots.visits, 1), own_values)
    is_forced = (proofs >= 0).sum(axis=1, keepdims=True) == 1
    trust = np.where(is_forced | (not is_cautious), 1, 1 - 1 / np.sqrt(1 + roots.visits))
    return with_proofs(trust * (means + 1) - 1, proofs, forest.board)
