"""Examples: what a file of solved positions or of games has to teach."""

from dataclasses import dataclass

import numpy as np

from c4agents.bots.scoring import Mask, is_sensible
from c4agents.bots.tactical import WINS, Tactical
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array


@dataclass(frozen=True, eq=False)
class Examples:
    """Unfinished positions with what to make of them. A value is +1, 0 or -1, for the side to move."""

    positions: Positions
    values: Array  # (n,) float32: the result with perfect play, or else that of the recorded game
    moves: Array  # (n, columns) float32: equal shares for the best moves, or 1 for the one played; zeros if unknown
    move_values: Array  # (n, columns) float32: each move's result with perfect play, or NaN if that is unknown

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Array | slice) -> "Examples":
        return Examples(self.positions[which], self.values[which], self.moves[which], self.move_values[which])


def successors(examples: Examples, mask: Mask) -> tuple[Positions, Array]:
    """The positions after the moves whose values are known, and their own values.

    A `sensible` agent is told of wins, so it gets neither finished games nor positions with a win in one.
    """
    rows, columns = np.nonzero(~np.isnan(examples.move_values))
    later, values = examples.positions[rows].play(columns), -examples.move_values[rows, columns]
    if not is_sensible(mask):
        return later, values
    kept = ~later.finished() & (Tactical(later.board).scores(later).max(axis=1) < WINS)
    return later[kept], values[kept]
