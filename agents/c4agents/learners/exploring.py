"""Nearly greedy play on move scores, with the notes that lambda-returns need."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.learners.returns import ESTIMATE, EXPLORED
from c4env.bitboard import column_cells, column_of, pick_cell, sensible_moves, shape_of
from c4env.kernels import Array, kernel
from c4env.player import best_columns
from c4env.positions import Positions

SCORES = 2  # the notes from here on are the columns' scores, if `note_size` has room for them


@dataclass(frozen=True)
class Explorer:
    """Plays the best of `rank(positions)`, and a random sensible move an `exploration` share of the time."""

    rank: Callable[[Positions], Array]
    exploration: float
    note_size: int = SCORES

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.think(positions, rng)[0]

    def think(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, Array]:
        scores = self.rank(positions)
        columns = best_columns(scores, rng)
        notes = np.empty((len(positions), self.note_size), np.float32)
        _explore(
            positions.board.code, positions.bits, scores, rng.random(len(positions)), self.exploration, columns, notes
        )
        return columns, notes


@kernel
def _explore(code: int, bits: Array, scores: Array, draws: Array, share: float, columns: Array, notes: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        best = scores[i, columns[i]]
        moves = sensible_moves(bits[i, 0], bits[i, 1], shape)
        if draws[i] < share:
            columns[i] = column_of(pick_cell(moves, draws[i] / share), shape)
        forced = moves & ~column_cells(columns[i], shape) == 0
        notes[i, ESTIMATE] = np.nan if forced else min(1.0, max(-1.0, best))
        notes[i, EXPLORED] = scores[i, columns[i]] < best
        for column in range(notes.shape[1] - SCORES):
            notes[i, SCORES + column] = scores[i, column]
