"""An entrant's error rate on a sample of the built-in test positions."""

import numpy as np

from c4agents.solver.scores import FULL
from c4env.game.board import Board
from c4env.loop.seats import FAILED, Seat
from c4env.player import Player, has_memory
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import PositionSet
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.judging.faults import TIMEOUTS, Absent, Watched
from c4train.judging.grades import Errors
from c4train.judging.grading import is_error


def sample_of(board: Board, count: int) -> tuple[PositionSet, Array] | None:
    """The test positions, and evenly spaced rows, which take their share of every kind. None if there are none."""
    if not count or shipped_path(board) is None:
        return None
    solved = shipped_set(board)
    return solved, np.unique(np.linspace(0, len(solved.moves) - 1, count).astype(np.int64))


def errors_of(player: Player, solved: PositionSet, rows: Array, seed: int) -> Errors | None:
    """A fault counts as an error. There is no figure for a player that is absent, or keeps running out of time."""
    if isinstance(player, Absent) or (isinstance(player, Watched) and player.is_withdrawn()):
        return None
    kinds: list[str] = []
    rng, seat = np.random.default_rng(seed), Seat(player, lambda _, fault: kinds.append(fault.kind))
    parts = []
    for part in rows[:, None] if has_memory(player) else [rows]:  # each position is a game of its own
        parts.append(seat.choose(part, solved.positions[part], rng))
        seat.forget()
        if kinds.count("timeout") >= TIMEOUTS:
            return None
    columns = np.concatenate(parts)
    return Errors.of(
        is_error(solved.scores[rows], np.where(columns == FAILED, FULL, solved.column_scores[rows, columns]))
    )
