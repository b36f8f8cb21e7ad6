"""Grades a player against perfect play: how often does its move throw away a win or a draw?"""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.solver.search import FULL, UNKNOWN
from c4agents.solver.solver import MAX_SECONDS, Progress, Solver
from c4env.board import Board
from c4env.errors import InputError, number
from c4env.kernels import Array
from c4env.player import Player, chosen_columns
from c4env.positions import Positions
from c4env.specs import make_players, player_name
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.position_file import PositionSet, read_positions
from c4train.judging.position_sets import KINDS, kinds_of, shipped_set
from c4train.seeds import check_seed

_AT_ONCE = 250
_WORST = 5


@dataclass(frozen=True)
class Errors:
    positions: int
    errors: int
    error_rate: float
    interval: Interval

    @classmethod
    def of(cls, wrong: Array) -> "Errors":
        rate = float(wrong.mean())
        return cls(len(wrong), int(wrong.sum()), rate, share_interval(rate, len(wrong)))


@dataclass(frozen=True)
class Mistake:
    """Columns are 1-based here, as in `moves`."""

    moves: str
    played: int
    played_score: int | None  # None for a full column
    best: list[int]
    best_score: int


@dataclass(frozen=True)
class Grade:
    player: str
    board: str
    overall: Errors
    kinds: dict[str, Errors]  # by phase and difficulty
    seconds_a_move: float  # wall time in batches, on all threads
    worst: list[Mistake]
    skipped: list[str]  # a message for each line or position that could not be graded

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def grade(
    player: str | Player,
    files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    *,
    board: Board | str | None = None,
    seed: int = 0,
    time_limit: float = 60,
    progress: Callable[[int, int], object] | None = None,
) -> Grade:
    """Grade on position files, or on the set that ships. A missing score is solved, for up to `time_limit` seconds."""
    board, (agent,) = make_players([player], board)
    paths = [files] if isinstance(files, str | os.PathLike) else files
    graded = PositionSet.join([read_positions(Path(path), board) for path in paths] or [shipped_set(board)])
    rng = np.random.default_rng(check_seed(seed))
    number("time_limit", time_limit, 0.001, MAX_SECONDS)
    solver = cache(lambda: Solver(board))

    chosen_columns(agent, graded.positions[:1], np.random.default_rng(0))  # loading kernels isn't thinking time
    count, seconds = len(graded.moves), 0.0
    columns, best, played = np.empty(count, np.int64), graded.scores.copy(), np.empty(count, np.int8)

    def tell(done: int, *_: int) -> None:
        if progress:
            progress(done, count)

    for start in range(0, count, _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        positions, started = graded.positions[part], time.perf_counter()
        columns[part] = chosen_columns(agent, positions, rng)
        seconds += time.perf_counter() - started
        played[part] = graded.column_scores[part][np.arange(len(positions)), columns[part]]
        if UNKNOWN in best[part] or UNKNOWN in played[part]:
            _solve_missing(
                solver(), positions, columns[part], best[part], played[part], time_limit, partial(tell, start)
            )
        tell(start + len(positions))

    known = (best != UNKNOWN) & (played != UNKNOWN)
    unsolved = [f"'{graded.moves[i]}' was not solved within {time_limit:g} s." for i in np.flatnonzero(~known)]
    if not known.any():
        raise InputError(
            f"No position was solved within {time_limit:g} s. Give later positions, or a longer time limit."
        )
    wrong, kinds = is_error(best, played) & known, kinds_of(graded.positions, best)
    # Worst of all is a win turned into a loss; after that, the move that loses most score.
    cost = 256 * (np.sign(best) - np.sign(played)).astype(int) + best - played
    worst = []
    for i in [i for i in np.argsort(-cost, kind="stable") if wrong[i]][:_WORST]:
        row = graded.column_scores[i]
        better = (
            solver().best_moves(graded.positions[i], None, time_limit)
            if UNKNOWN in row
            else np.flatnonzero(row == best[i])
        )
        score = None if played[i] == FULL else int(played[i])
        worst.append(
            Mistake(graded.moves[i], int(columns[i]) + 1, score, (better[better >= 0] + 1).tolist(), int(best[i]))
        )
    by_kind = {KINDS[kind]: Errors.of(wrong[known & (kinds == kind)]) for kind in np.unique(kinds[known])}
    skipped = [*graded.faults, *unsolved]
    return Grade(player_name(player), str(board), Errors.of(wrong[known]), by_kind, seconds / count, worst, skipped)


def is_error(best: Array, played: Array) -> Array:
    """A move that changes the outcome, or one into a full column."""
    return (np.sign(best) != np.sign(played)) | (played == FULL)


def quick_errors(player: Player, solved: PositionSet, rng: np.random.Generator) -> Errors:
    """The overall figure alone, on a set that has every column's score."""
    columns = chosen_columns(player, solved.positions, rng)
    return Errors.of(is_error(solved.scores, solved.column_scores[np.arange(len(columns)), columns]))


def _solve_missing(
    solver: Solver, positions: Positions, columns: Array, best: Array, played: Array, seconds: float, tick: Progress
) -> None:
    """Fill in the positions' scores `best`, and the scores `played` of their `columns`."""
    best[best == UNKNOWN] = solver.solve(positions[best == UNKNOWN], seconds, tick)
    missing = np.flatnonzero((played == UNKNOWN) & (best != UNKNOWN))
    after = positions[missing].play(columns[missing])
    over = after.finished()
    scores = np.where(after.winners() != 0, (positions.board.cells + 2 - after.plies()) // 2, 0)
    replies = solver.solve(after[~over], seconds, tick).astype(int)
    scores[~over] = np.where(replies == UNKNOWN, UNKNOWN, -replies)
    played[missing] = scores
