"""The solver's account of a position, and of the moves played in positions."""

import time
from dataclasses import dataclass

import numpy as np

from c4agents.solver.batch import OnProgress
from c4agents.solver.scores import FULL, UNKNOWN, plies_left, win_score
from c4agents.solver.solver import Solver
from c4env.game.moves import as_marks, format_moves
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4train.judging.opinions import live_position

_QUICK_SECONDS = 0.6
OUTCOMES = ("draw", "win", "loss")  # by a score's sign


@dataclass(frozen=True)
class Solution:
    """`None` stands for what wasn't proven in time, and in `columns` also for a full column."""

    moves: str
    score: int | None
    outcome: str  # for the side to move: win, draw, loss or unknown
    plies_left: int | None
    columns: list[int | None]
    best_line: str = ""  # as far as it was proven

    @classmethod
    def of(cls, moves: str, cells: int, scores: Array, best_line: str = "") -> "Solution":
        columns = [None if score in (FULL, UNKNOWN) else score for score in scores.tolist()]
        if UNKNOWN in scores and scores.max() < win_score(cells - len(moves)):
            return cls(moves, None, "unknown", None, columns)
        score = int(scores.max())
        left = int(plies_left(cells, np.array(len(moves)), np.array(score)))
        return cls(moves, score, OUTCOMES[np.sign(score)], left, columns, best_line)


def solve_position(
    solver: Solver, moves: str, time_limit: float | None = None, progress: OnProgress | None = None
) -> Solution:
    """Every column's score, and the line that follows when both sides play best."""
    started = time.monotonic()
    position = live_position(moves, solver.board)
    scores = solver.column_scores(position, time_limit, progress)[0]
    line = ""
    while UNKNOWN not in scores and not position.finished()[0]:
        left = None if time_limit is None else max(0.0, time_limit - (time.monotonic() - started))
        column = solver.best_moves(position, None, left)
        if column[0] == UNKNOWN:
            break
        line, position = line + format_moves(column, solver.board), position.play(column)
    return Solution.of(as_marks(moves, solver.board), solver.board.cells, scores, line)


def quick_verdicts(solver: Solver, position: Positions) -> list[int | None]:
    """Each column's score if that takes no time to speak of. None is a full column, or one that isn't known."""
    scores = solver.column_scores(position, _QUICK_SECONDS)[0].tolist()
    return [None if score in (FULL, UNKNOWN) else score for score in scores]


def verdict_on(column: int, verdicts: list[int | None], open_columns: Array) -> str:
    """What `quick_verdicts` say of a move, in a sentence."""
    played = verdicts[column]
    if played is None:
        return "The solver has no quick verdict." if open_columns[column] else "That column is full."
    best = max(verdict for verdict in verdicts if verdict is not None)
    if np.sign(played) < np.sign(best):
        return f"That throws away a {OUTCOMES[np.sign(best)]}."
    return f"With perfect play, that is a {OUTCOMES[np.sign(played)]}."


def solve_moves(
    solver: Solver,
    positions: Positions,
    columns: Array,
    best: Array,
    played: Array,
    time_limit: float | None = None,
    progress: OnProgress | None = None,
) -> tuple[Array, Array]:
    """The positions' scores `best` and the scores `played` of their `columns`, with the unknown ones solved."""
    best, played = best.copy(), played.copy()
    best[best == UNKNOWN] = solver.solve(positions[best == UNKNOWN], time_limit, progress)
    missing = np.flatnonzero((played == UNKNOWN) & (best != UNKNOWN))
    before = positions[missing]
    after = before.play(columns[missing])
    over = after.finished()
    scores = np.where(after.winners() != 0, win_score(positions.board.cells - before.plies()), 0)
    replies = solver.solve(after[~over], time_limit, progress).astype(int)
    scores[~over] = np.where(replies == UNKNOWN, UNKNOWN, -replies)
    played[missing] = scores
    return best, played
