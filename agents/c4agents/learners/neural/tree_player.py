"""The option `simulations`: plays any network by tree search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.learners.masks import is_sensible
from c4agents.learners.neural.forest import Forest, parts
from c4agents.learners.neural.model import Model
from c4agents.learners.returns import A_PLY, PROVEN
from c4agents.repaired import plain_keys
from c4agents.trees import CLOSED, MAX_SIMULATIONS, UNPROVEN, Tree
from c4env.board import Board
from c4env.errors import whole_number
from c4env.kernels import Array
from c4env.player import check_board
from c4env.positions import Positions


@dataclass(frozen=True)
class TreePlayer:
    """Plays the move with the best results, where few visits count against a move. It uses no chance."""

    model: Model
    simulations: int

    def __post_init__(self) -> None:
        whole_number("simulations", self.simulations, 1, MAX_SIMULATIONS)

    @property
    def board(self) -> Board:
        return self.model.encoder.board

    def scores(self, positions: Positions) -> Array:
        return self._search(positions, lambda roots: cautious_values(roots, self.board))

    def details(self, positions: Positions) -> dict[str, Array]:
        return {"visits": self._search(positions, lambda roots: roots.visits).astype(np.int64)}

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.scores(positions).argmax(axis=1)

    def _search(self, positions: Positions, read: Callable[[Tree], Array]) -> Array:
        """(n, columns): what `read` finds at each position's root. A repeated position is searched once."""
        check_board(self.board, positions)
        _, firsts, copies = np.unique(plain_keys(positions), return_index=True, return_inverse=True)
        distinct, found = positions[firsts], np.empty((len(firsts), self.board.columns))
        for part in parts(distinct, self.simulations):
            forest = Forest(distinct[part], self.model.policy, self.simulations, is_sensible(self.model.encoder.mask))
            for _ in range(self.simulations):
                if forest.is_settled():
                    break
                forest.simulate()
            found[part] = read(forest.roots())
        return found[copies]


def cautious_values(roots: Tree, board: Board) -> Array:
    """A move's value goes from -1 towards its mean result as its visits grow. Proven wins and losses lie beyond."""
    visits, proofs = np.maximum(roots.visits, 1), roots.proofs.astype(np.int64)
    means, trust = roots.totals / visits, 1 - 1 / np.sqrt(1 + roots.visits)
    values = -1 + trust * (means + 1)
    proven = np.sign(proofs) * (PROVEN - A_PLY * (board.cells + 1 - np.abs(proofs)))
    return np.where(proofs == UNPROVEN, values, np.where(proofs == CLOSED, -np.inf, proven))
