"""The `perfect` player."""

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.solver import MAX_SECONDS, Solver
from c4env.errors import number
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import top_columns
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError

_USUAL, _PAST_A_SHALLOW_BOOK = (10, 64), (120, 256)  # seconds for a position, and MB


class Perfect:
    """Wins as fast and loses as slowly as it can, at random among equal moves. It raises rather than guess."""

    guarantees = Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
    score_scale = Scale("above 0 for a win, 0 for a draw and below for a loss; further from 0 is sooner.")

    def __init__(
        self, board: Board, time_limit: float | None = None, book: str = "auto", memory_mb: int | None = None
    ) -> None:
        seconds, megabytes = _PAST_A_SHALLOW_BOOK if board == Board(7, 7) else _USUAL
        self.board = board
        self.time_limit = number("time_limit", seconds if time_limit is None else time_limit, 0.001, MAX_SECONDS)
        chosen = None if str(book).lower() == "none" else str(book)
        self.solver = Solver(board, chosen, megabytes if memory_mb is None else memory_mb)

    def scores(self, positions: Positions) -> Array:
        scores = self._known(self.solver.column_scores(positions, self.time_limit, all_or_none=True), positions)
        return np.where(scores == FULL, -np.inf, scores)

    def choices(self, positions: Positions) -> Array:
        return top_columns(self.scores(positions))

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        columns = self.solver.best_moves(positions, rng, self.time_limit, all_or_none=True)
        return self._known(columns, positions).astype(np.int64)

    def _known(self, answers: Array, positions: Positions) -> Array:
        if (answers == UNKNOWN).any():
            plies = positions.plies()[np.nonzero(answers == UNKNOWN)[0][0]]
            raise OutOfTimeError(
                f"perfect could not solve a {self.board} position of {plies} plies within {self.time_limit:g} s, and "
                "it never guesses. Start from a later position, build a book, or use perfect:time_limit=SECONDS."
            )
        return answers
