"""Nearly greedy play on move scores, with the notes that lambda-returns need."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.bots.scoring import Mask, is_sensible
from c4env.game.bitboard import column_cells, column_of, pick_cell, playable_cells, sensible_moves, shape_of
from c4env.game.positions import Positions
from c4env.loop.turns import GRAIN
from c4env.player import best_columns
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.threads import split


@dataclass(frozen=True)
class Explorer:
    """Plays the best of `rank(positions)`, and an `exploration` share of the time any move that `mask` allows."""

    rank: Callable[[Positions], Array]
    exploration: float
    mask: Mask = "sensible"
    keeps_scores: bool = False  # also note each column's score

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.choose_with_notes(positions, rng)[0]

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        scores = self.rank(positions)
        columns, draws = best_columns(scores, rng), rng.random(len(positions))
        estimates, explored = np.empty((2, len(positions)), np.float32)
        choice = (scores, draws, self.exploration, is_sensible(self.mask), columns)
        split(_explore, len(positions), GRAIN, positions.board.code, positions.bits, *choice, estimates, explored)
        notes = {"estimate": estimates, "explored": explored}
        return columns, notes | {"scores": scores} if self.keeps_scores else notes


@kernel
def _explore(
    start: int, stop: int, code: int, bits: Array, scores: Array, draws: Array, share: float, sensible: bool,
    columns: Array, estimates: Array, explored: Array,
) -> None:  # fmt: skip
    """A forced move gets no estimate, since `rank` need not have valued it."""
    shape = shape_of(code)
    for i in range(start, stop):
        own, occupied, best = bits[i, 0], bits[i, 1], scores[i, columns[i]]
        moves = sensible_moves(own, occupied, shape) if sensible else playable_cells(occupied, shape)
        if draws[i] < share:
            columns[i] = column_of(pick_cell(moves, draws[i] / share), shape)
        forced = (moves & ~column_cells(columns[i], shape)) == 0
        estimates[i] = np.nan if forced else min(1.0, max(-1.0, best))
        explored[i] = scores[i, columns[i]] < best
