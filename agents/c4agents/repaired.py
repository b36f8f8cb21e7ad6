"""An agent with exceptions: positions in which it plays a recorded move, because its own choice can be beaten."""

from dataclasses import dataclass, field

import numpy as np

from c4agents.learners.returns import A_PLY
from c4env.board import Board
from c4env.kernels import Array
from c4env.player import Player, Scorer
from c4env.positions import Positions, plain_keys


@dataclass(frozen=True, eq=False)
class Exceptions:
    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))  # ascending: each position's `position_key`
    columns: Array = field(default_factory=lambda: np.empty(0, np.int8))

    def __len__(self) -> int:
        return len(self.keys)

    def is_well_formed(self, board: Board) -> bool:
        keys, columns = self.keys, self.columns
        if (keys.dtype, columns.dtype) != (np.int64, np.int8) or not keys.shape == columns.shape == (keys.size,):
            return False
        return bool((keys[1:] > keys[:-1]).all() and ((columns >= 0) & (columns < board.columns)).all())

    def find(self, positions: Positions) -> tuple[Array, Array]:
        """The indices of the positions that have an exception, and their columns."""
        keys = plain_keys(positions)
        places = np.searchsorted(self.keys, keys)
        found = np.flatnonzero(places < len(self))
        found = found[self.keys[places[found]] == keys[found]]
        return found, self.columns[places[found]]

    def updated(self, positions: Positions, columns: Array) -> "Exceptions":
        """These and new ones, which take the place of any for the same position. Of repeats, the first counts."""
        keys, firsts = np.unique(np.concatenate([plain_keys(positions), self.keys]), return_index=True)
        return Exceptions(keys, np.concatenate([columns.astype(np.int8), self.columns])[firsts])


class Repaired:
    """Plays the exception where there is one, and otherwise as `player` does."""

    def __init__(self, player: Player, board: Board, exceptions: Exceptions) -> None:
        self.player, self.board, self.exceptions = player, board, exceptions

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        columns = np.array(self.player.choose(positions, rng))
        found, recorded = self.exceptions.find(positions)
        columns[found] = recorded
        return columns

    def scores(self, positions: Positions) -> Array:
        """The player's own, or zeros if it has none, with an exception just above the best of them."""
        own = (
            self.player.scores(positions)
            if isinstance(self.player, Scorer)
            else np.where(positions.masks(), 0, -np.inf)
        )
        scores, (found, recorded) = np.array(own, float), self.exceptions.find(positions)
        scores[found, recorded] = scores[found].max(axis=1) + A_PLY
        return scores


def taken_apart(player: Player) -> tuple[Player, Exceptions]:
    """Any player without its exceptions, and those."""
    return (player.player, player.exceptions) if isinstance(player, Repaired) else (player, Exceptions())
