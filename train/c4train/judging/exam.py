"""The one way to an error rate: an agent's moves in solved positions that it has not seen."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.solver import MAX_SECONDS, GuideChoice, Solver
from c4env.errors import InputError, as_list, number, whole_number
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.loop.seats import FAILED
from c4env.player.agents import Agent
from c4env.runtime.kernels import Array, working_time
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import shipped_set
from c4train.judging.faults import FaultLog, lone_columns
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.score_checks import check_errors, check_sample
from c4train.judging.solutions import solve_moves

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
OnProgress = Callable[[int, int], object]  # what is done, and the total
_AT_ONCE = 250  # positions, so that progress is steady


@dataclass(frozen=True)
class Errors:
    positions: int
    errors: int
    error_rate: float | None  # None if there are no positions
    interval: Interval | None


@dataclass(frozen=True, eq=False)
class Answers:
    """An agent's move in each of n positions."""

    positions: Positions
    columns: Array  # (n,) int64, or FAILED
    best: Array  # (n,) int8: the position's score, or UNKNOWN
    played: Array  # (n,) int8: the move's score, or UNKNOWN. It is FULL for a full column, and after a fault
    seen: Array  # (n,) bool: the positions that were in its training data
    seconds: float  # that the agent took in all

    def known(self) -> Array:
        return (self.best != UNKNOWN) & (self.played != UNKNOWN)

    def counted(self) -> Array:
        return self.known() & ~self.seen

    def wrong(self) -> Array:
        """The moves that change the outcome."""
        return ((np.sign(self.best) != np.sign(self.played)) | (self.played == FULL)) & self.known()

    def errors(self, which: Array | bool = True) -> Errors:
        """A position that comes twice, or mirrored, counts once in the interval."""
        counted = self.counted() & which
        if not counted.any():
            return Errors(0, 0, None, None)
        wrong, distinct = self.wrong()[counted], len(np.unique(self.positions.keys()[counted]))
        return Errors(len(wrong), int(wrong.sum()), float(wrong.mean()), share_interval(wrong.mean(), distinct))


class Exam:
    """Positions on which to test agents. A missing score is solved on demand, for up to `time_limit` seconds."""

    def __init__(self, graded: PositionSet, time_limit: float = 60, guide: GuideChoice = "auto") -> None:
        self.graded, self.seconds = graded, number("time_limit", time_limit, 0.001, MAX_SECONDS)
        self.solver = cache(lambda: Solver(graded.positions.board, guide=guide))  # solved positions need none
        self.checked: Array | None = None  # for a user's files, (n,) bool: the solver has confirmed these scores
        if guide != "auto":
            self.solver()  # which refuses a bad one at once

    @classmethod
    def read(
        cls,
        board: Board,
        files: Files = (),
        sample: int | None = None,
        *,
        time_limit: float = 60,
        guide: GuideChoice = "auto",
        **reading: Any,
    ) -> "Exam":
        """Files whose scores pass a check, or else the built-in test positions; all, or an evenly spaced `sample`."""
        sets = [read_file(path, board, **reading) for path in as_list(files)]
        exam = cls(PositionSet.join(sets or [shipped_set(board)]), time_limit, guide)
        checks = [check_sample(exam.solver, given) for given in sets]
        exam.checked = np.concatenate(checks) if checks else None
        if sample is not None and whole_number("sample", sample, 1, 10**9) < len(exam.graded):
            rows = np.linspace(0, len(exam.graded) - 1, sample).astype(np.int64)
            exam.graded, exam.checked = exam.graded[rows], None if exam.checked is None else exam.checked[rows]
        return exam

    def answers(
        self,
        agent: Agent,
        rng: np.random.Generator,
        log: FaultLog | None = None,
        progress: OnProgress | None = None,
    ) -> Answers:
        graded, started, seconds, parts, done = self.graded, time.monotonic(), 0.0, [], 0

        def tell(*_: int) -> None:
            if progress:
                progress(done, len(graded))

        while done < len(graded):
            part = graded[done : done + _AT_ONCE]
            asked = working_time()
            columns = lone_columns(agent, part.positions, rng, log, part.moves)
            seconds += working_time() - asked
            played = np.where(columns == FAILED, FULL, part.column_scores[np.arange(len(columns)), columns])
            best = part.scores
            if UNKNOWN in best or UNKNOWN in played:
                best, played = solve_moves(self.solver(), part.positions, columns, best, played, self.seconds, tell)
            parts.append((columns, best, played))
            done += len(columns)
            tell()
        columns, best, played = map(np.concatenate, zip(*parts, strict=True))
        answers = Answers(graded.positions, columns, best, played, agent.source.has_seen(graded.positions), seconds)
        if not answers.known().any():
            raise InputError(
                f"No position was solved within {self.seconds:g} s. Give later positions, or a longer time limit."
            )
        doubted = np.flatnonzero(answers.wrong() & (played != FULL) & graded.has_scores())
        if self.checked is not None and len(doubted):
            # A player that solved these positions to choose its moves leaves enough time to solve them again.
            allowed = 1 + 2 * (time.monotonic() - started)
            self.checked[check_errors(self.solver(), graded, doubted, columns, allowed)] = True
        return answers

    def critical(self, answers: Answers) -> Array:
        """(n,) bool: the positions in which some open column is an error."""
        scores, outcomes = self.graded.column_scores, np.sign(answers.best)
        is_stated = (scores != UNKNOWN) & (scores != FULL)
        found = (is_stated & (np.sign(scores) < outcomes[:, None])).any(axis=1)
        found |= answers.wrong() & (answers.played != FULL)
        for column in range(scores.shape[1]):
            rows = np.flatnonzero(~found & (outcomes >= 0) & (scores[:, column] == UNKNOWN))
            after = answers.positions[rows].play(np.full(len(rows), column))
            if (live := ~after.finished()).any():
                replies = self.solver().outcomes(after[live], self.seconds)
                found[rows[live]] = (replies != UNKNOWN) & (-replies < outcomes[rows[live]])
        return found

    def skipped(self, known: Array) -> list[str]:
        unsolved = (self.graded.moves[index] for index in np.flatnonzero(~known))
        return [*self.graded.faults, *(f"'{moves}' was not solved within {self.seconds:g} s." for moves in unsolved)]
