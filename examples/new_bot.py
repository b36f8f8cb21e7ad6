"""A new bot is any object with `choose`. From this folder, it also plays as: c4 eval py:new_bot.Centre"""

import numpy as np

from c4env import Positions
from c4train import grade, tournament


class Centre:
    """Always the open column that is nearest to the centre."""

    def scores(self, positions: Positions) -> np.ndarray:
        columns = np.arange(positions.board.columns)
        return np.where(positions.masks(), -np.abs(columns - columns.mean()), -np.inf)

    def choose(self, positions: Positions, rng: np.random.Generator) -> np.ndarray:
        return self.scores(positions).argmax(axis=1)


if __name__ == "__main__":
    for rating in tournament([Centre(), "tactical", "alphabeta"]).ratings:
        print(f"{rating.player}: Elo {rating.elo:.0f}")
    print(f"Centre errs in {grade(Centre()).overall.error_rate:.0%} of positions")
