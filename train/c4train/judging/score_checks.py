"""Checks a file's scores against the solver, since one wrong score would make a right move an error."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.solver import Solver
from c4env.errors import InputError
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, check_time, time_limit
from c4train.datasets.position_set import PositionSet
from c4train.judging.solutions import OUTCOMES, solve_moves

_SAMPLE = 16
_SAMPLE_SECONDS = 0.25  # for each position
_AT_ONCE = 8
_UNGRADED = "Nothing was graded."


def contradictions(given: PositionSet, which: Array, scores: Array, column_scores: Array) -> list[str]:
    """A message for each of the positions `which` whose given scores aren't the solved ones, where both are known."""
    stated = np.column_stack([given.scores[which], given.column_scores[which]])
    solved = np.column_stack([scores, column_scores])
    differ = (stated != solved) & (stated != UNKNOWN) & (solved != UNKNOWN)
    messages = []
    for row in np.flatnonzero(differ.any(axis=1)):
        index, field = which[row], differ[row].argmax()
        what = f"column {field} of " if field else ""
        spaces = " If the line is all moves, leave out its spaces." if len(given.moves[index]) == 1 else ""
        messages.append(
            f"{given.places[index]}: it gives {what}'{given.moves[index]}' the score {stated[row, field]}, but the "
            f"solver proves {solved[row, field]}.{spaces}"
        )
    given_alone = (given.scores[which] == UNKNOWN) & (given.outcomes[which] != UNKNOWN) & (scores != UNKNOWN)
    for row in np.flatnonzero(given_alone & (given.outcomes[which] != np.sign(scores))):
        index = which[row]
        messages.append(
            f"{given.places[index]}: it gives the side to move in '{given.moves[index]}' a "
            f"{OUTCOMES[given.outcomes[index]]}, but the solver proves a {OUTCOMES[np.sign(scores[row])]}."
        )
    return messages


def check_sample(new_solver: Callable[[], Solver], given: PositionSet, consequence: str = _UNGRADED) -> Array:
    """Refuse a file if a quick sample of its scores, from its shortest game to its longest, has a wrong one.

    Returns (n,) bool: the positions that it has checked.
    """
    scored, checked = np.flatnonzero(given.has_scores() & ~given.positions.finished()), np.zeros(len(given), np.bool_)
    if not len(scored):
        return checked
    solver = new_solver()
    by_length = scored[np.argsort(given.positions.plies()[scored], kind="stable")]
    sample = np.unique(by_length[np.linspace(0, len(scored) - 1, _SAMPLE).astype(int)])
    scores = solver.solve(given.positions[sample], _SAMPLE_SECONDS)
    table = np.full_like(given.column_scores[sample], UNKNOWN)
    quick = (scores != UNKNOWN) & ~np.isin(given.column_scores[sample], (FULL, UNKNOWN)).all(axis=1)
    table[quick] = solver.column_scores(given.positions[sample[quick]], _SAMPLE_SECONDS)
    _refuse(contradictions(given, sample, scores, table), consequence)
    checked[sample[scores != UNKNOWN]] = True
    return checked


def check_errors(solver: Solver, given: PositionSet, doubted: Array, columns: Array, seconds: float) -> list[int]:
    """Refuse a file if the scores that make the moves `columns[doubted]` errors are wrong.

    It checks as many as it can in `seconds`, and returns which. Later positions are quicker to solve, so they go first.
    """
    doubted = doubted[np.argsort(-given.positions.plies()[doubted], kind="stable")]
    checked: list[int] = []
    with suppress(OutOfTimeError), time_limit(seconds):
        for start in range(0, len(doubted), _AT_ONCE):
            check_time()
            which = doubted[start : start + _AT_ONCE]
            unknown = np.full(len(which), UNKNOWN, np.int8)
            best, played = solve_moves(solver, given.positions[which], columns[which], unknown, unknown)
            table = np.full_like(given.column_scores[which], UNKNOWN)
            table[np.arange(len(which)), columns[which]] = played
            _refuse(contradictions(given, which, best, table))
            checked += which.tolist()
    return checked


def _refuse(messages: list[str], consequence: str = _UNGRADED) -> None:
    if messages:
        raise InputError(
            f"{messages[0]} {consequence} `c4 solve --file` writes the file with the right scores. If that "
            "column is not the solver score, name the columns in a header row, such as `moves,best_move`. If the "
            "first column of the board is 0, add --zero-based."
        )
