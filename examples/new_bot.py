"""A new bot is any object with `choose`. From this folder, it also plays as: c4 eval centre --import new_bot"""

import numpy as np

from c4env import Board, Positions, register_player
from c4train import grade, tournament


@register_player("centre")
class Centre:
    """Always the open column that is nearest to the centre."""

    def __init__(self, board: Board | None = None) -> None:
        """A registered player is given the board, and a spec's options as keywords. This one needs neither."""

    def scores(self, positions: Positions) -> np.ndarray:
        columns = np.arange(positions.board.columns)
        return np.where(positions.masks(), -np.abs(columns - columns.mean()), -np.inf)

    def choose(self, positions: Positions, rng: np.random.Generator) -> np.ndarray:
        return self.scores(positions).argmax(axis=1)


if __name__ == "__main__":
    for rating in tournament([Centre(), "tactical", "alphabeta"]).ratings:
        print(f"{rating.player}: Elo {rating.elo:.0f}")
    print(f"Centre errs in {grade('centre').overall.error_rate:.0%} of positions")
