"""`grade`: how often does a player's move throw away a win or a draw?"""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.solver import GuideChoice
from c4agents.stored.checkpoint import stored_amounts
from c4env.errors import InputError, as_list, check_seed
from c4env.game.board import Board
from c4env.game.moves import column_marks
from c4env.loop.seats import FAILED
from c4env.player.agents import Agent, AnyPlayer, resolve
from c4env.player.source import Source
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import KINDS, kinds_of
from c4train.judging.costs import Costs, Usage
from c4train.judging.exam import Answers, Errors, Exam, Files, OnProgress
from c4train.judging.faults import Fault, fault_blocks, fault_log, lone_columns, watched
from c4train.judging.skills import TAKE_WIN, draw_puzzles
from c4train.tables import SCORE_LEGEND, Block, Report, Table, paragraph, percent, with_bounds

_WORST = 5
_WINS_IN_ONE = 500  # positions, on which missed wins are counted


@dataclass(frozen=True)
class Marks(Errors):
    best_move_rate: float | None  # the share of moves with the best score: the quickest win, or the slowest loss
    critical_positions: int  # those in which some move is an error
    critical_error_rate: float | None
    wrong_moves: int  # the errors that are moves into an open column, and no fault


@dataclass(frozen=True)
class Mistake:
    """Columns are counted from 1."""

    moves: str
    played: int | None  # None after a fault
    played_score: int | None  # None for a full column too
    best: list[int]
    best_score: int
    kind: str  # the position's phase and difficulty


@dataclass(frozen=True, repr=False)
class Grade(Report):
    """Every figure is on positions that the player has not seen."""

    player: str
    board: str
    overall: Marks
    kinds: dict[str, Marks]  # by phase and difficulty
    missed_wins: float | None  # the share of wins in one that it doesn't take, in positions from varied play
    wins_in_one: int  # how many of those it was given
    seconds_a_move: float  # wall time in batches, on all threads
    worst: list[Mistake]
    skipped: list[str]  # a message for each line or position that could not be graded
    mistakes: list[Mistake] | None  # all of them, worst first, if they were asked for
    origin: Source
    in_data: int | None  # how many positions were left out since it has seen them; None if it has had no data
    scores_given: int  # the positions to which the user's files give a score
    scores_checked: int  # ... and those of them that the solver has confirmed
    faults: list[Fault]
    usage: list[Usage]
    unseen: Marks | None  # `overall`, for a player that has had data

    has_error_rates = True

    def rows(self) -> list[dict[str, Any]]:
        """One for each kind of position and one for all, or else one for each mistake if those were asked for."""
        if self.mistakes is not None:
            return list(map(vars, self.mistakes))
        return [
            {"player": self.player, "kind": kind, "positions": marks.positions, "errors": marks.errors}
            | with_bounds("error_rate", marks.error_rate, marks.interval)
            | {name: getattr(marks, name) for name in ("best_move_rate", "critical_positions", "critical_error_rate")}
            | {"missed_wins": self.missed_wins if kind == "all" else None, "origin": self.origin}
            | {"wrong_moves": marks.wrong_moves}
            for kind, marks in (self.kinds | {"all": self.overall}).items()
        ]

    def columns(self) -> list[str]:
        return super().columns() if self.mistakes is None else [field.name for field in fields(Mistake)]

    def blocks(self) -> list[Block]:
        rows = [
            [
                kind,
                m.positions,
                m.errors,
                percent(m.error_rate, m.interval, digits=1),
                *map(percent, (m.critical_error_rate, m.best_move_rate)),
            ]
            for kind, m in (self.kinds | {"all": self.overall}).items()
        ]
        header = ["Positions", "Count", "Errors", "Error rate (95%)", "Where one\ncan err", "Best moves"]
        return [
            f"{self.player} on {self.board}",
            Table(header, rows),
            f"It misses {percent(self.missed_wins)} of {self.wins_in_one:,} wins in one.",
            paragraph(" ".join(self._legend())),
            *self._mistakes_table(),
            *fault_blocks(self.faults),
        ]

    def _legend(self) -> list[str]:
        seconds = self.seconds_a_move
        duration = f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
        said = [
            f"An error throws away a win or a draw, which is possible in {self.overall.critical_positions:,} of the "
            "positions. A best move also wins as quickly, or loses as slowly, as is possible. "
            f"{duration} a move, in batches on all threads."
        ]
        if others := self.overall.errors - self.overall.wrong_moves:
            said.append(
                f"Of the errors, {self.overall.wrong_moves:,} are wrong moves, and {others:,} are no legal move."
            )
        if self.in_data:
            said.append(
                f"{self.in_data:,} positions were in its training data, as they are or mirrored, and are left out."
            )
        if not self.overall.positions:
            said.append("For an error rate, name a file of others: c4 positions --seed 7 --out fresh.txt")
        if self.scores_given:
            said.append(f"The solver has checked {self.scores_checked:,} of the {self.scores_given:,} given scores.")
        return said

    def _mistakes_table(self) -> list[Block]:
        marks, listed = column_marks(Board.parse(self.board).columns), self.mistakes or self.worst
        rows = []
        for m in listed:
            played = (
                [marks[m.played - 1], "full" if m.played_score is None else m.played_score]
                if m.played
                else ["fault", "-"]
            )
            rows.append(
                [m.moves or "(empty)", *played, " ".join(marks[column - 1] for column in m.best), m.best_score, m.kind]
            )
        title, width = ("Mistakes", 6) if self.mistakes else ("Worst mistakes", 5)
        header = [f"{title}\nafter the moves", "Played", "Score", "Best", "Score", "Kind"]
        return [Table(header[:width], [row[:width] for row in rows]), SCORE_LEGEND] if rows else []


def grade(
    player: AnyPlayer,
    files: Files = (),
    *,
    board: Board | str | None = None,
    seed: int = 0,
    sample: int | None = None,
    time_limit: float = 60,
    zero_based: bool = False,
    format: str | None = None,
    mistakes: bool = False,
    guide: GuideChoice = "auto",
    on_fault: str | None = None,
    progress: OnProgress | None = None,
) -> Grade:
    """Measure a player's error rate against perfect play, on positions that it has not seen.

    Args:
        files: Files of positions, in place of the built-in test positions. A wrong score in one raises `InputError`.
        sample: Use only so many of the positions, evenly spaced.
        time_limit: Seconds for solving each position that has no score.
        zero_based: The files count columns from 0.
        format: The files' form, in place of the guess.
        mistakes: List every mistake, and not only the worst.
        guide: An n-tuple agent whose values order the solver's moves.
        on_fault: With "forfeit", a fault of the player's counts as an error and doesn't raise. For a language
            model that is the default.

    >>> grade("perfect", sample=20).overall.error_rate
    0.0
    """
    agent, rng, costs = resolve(player, board), np.random.default_rng(check_seed(seed)), Costs()
    log, wanted_wins = fault_log(on_fault, [agent]), min(sample or _WINS_IN_ONE, _WINS_IN_ONE)
    _check_one_player(agent, files)
    exam = Exam.read(
        agent.board, files, sample, time_limit=time_limit, guide=guide, zero_based=zero_based, format=format
    )
    costs.expect(agent, positions=len(exam.graded) + wanted_wins)
    agent = watched(agent) if log else agent
    answers = exam.answers(agent, rng, log, progress)
    kinds, critical = kinds_of(answers.positions, answers.best), exam.critical(answers)
    worst_first = _worst_first(answers)[: None if mistakes else _WORST]
    listed = [_mistake(index, KINDS[kinds[index]], exam, answers) for index in worst_first]
    (wins,) = draw_puzzles(agent.board, [TAKE_WIN], wanted_wins, rng, agent.source.has_seen)
    taken = wins.are_right(lone_columns(agent, wins.positions, rng, log, wins.moves)) if wins.moves else None
    overall = _marks(answers, critical, answers.counted())
    return Grade(
        player=agent.name,
        board=str(agent.board),
        overall=overall,
        kinds={KINDS[kind]: _marks(answers, critical, kinds == kind) for kind in np.unique(kinds[answers.counted()])},
        missed_wins=None if taken is None else float((~taken).mean()),
        wins_in_one=len(wins.moves),
        seconds_a_move=answers.seconds / len(exam.graded),
        worst=listed[:_WORST],
        skipped=exam.skipped(answers.known()),
        mistakes=listed if mistakes else None,
        origin=agent.source,
        in_data=None if agent.source.seen is None else int((answers.known() & answers.seen).sum()),
        scores_given=0 if exam.checked is None else int(exam.graded.has_scores().sum()),
        scores_checked=0 if exam.checked is None else int(exam.checked.sum()),
        faults=log.faults() if log else [],
        usage=costs.usage(),
        unseen=overall if agent.source.seen is not None and overall.positions else None,
    )


def _check_one_player(agent: Agent, files: Files) -> None:
    for name in map(os.fspath, as_list(files)):
        spec = Spec.parse(name)
        is_checkpoint = spec.place().suffix == ".npz" and stored_amounts(spec.place()) is not None
        if is_checkpoint or (not Path(name).is_file() and (spec.kind != "path" or spec.place().is_dir())):
            raise InputError(
                f"{name} is no file of positions, and grade takes one player. For several, use: "
                f"c4 compare {agent.name} {name}"
            )


def _marks(answers: Answers, critical: Array, which: Array) -> Marks:
    best_moves, where_one_can_err = (
        (answers.played == answers.best)[answers.counted() & which],
        answers.errors(which & critical),
    )
    return Marks(
        **vars(answers.errors(which)),
        best_move_rate=float(best_moves.mean()) if len(best_moves) else None,
        critical_positions=where_one_can_err.positions,
        critical_error_rate=where_one_can_err.error_rate,
        wrong_moves=answers.errors(which & (answers.played != FULL)).errors,
    )


def _worst_first(answers: Answers) -> Array:
    """The indices of the errors. Worst of all is a win turned into a loss; after that, the most score lost."""
    wrong = np.flatnonzero(answers.wrong() & answers.counted())
    best, played = answers.best[wrong].astype(int), answers.played[wrong].astype(int)
    return wrong[np.lexsort((played - best, np.sign(played) - np.sign(best)))]


def _mistake(index: int, kind: str, exam: Exam, answers: Answers) -> Mistake:
    scores, best, played = exam.graded.column_scores[index], int(answers.best[index]), int(answers.played[index])
    if UNKNOWN in scores:
        better = exam.solver().best_moves(answers.positions[index], None, exam.seconds)
    else:
        better = np.flatnonzero(scores == best)
    return Mistake(
        moves=exam.graded.moves[index],
        played=None if answers.columns[index] == FAILED else int(answers.columns[index]) + 1,
        played_score=None if played == FULL else played,
        best=(better[better != UNKNOWN] + 1).tolist(),
        best_score=best,
        kind=kind,
    )
