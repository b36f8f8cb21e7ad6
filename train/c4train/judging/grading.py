"""Grades a player against perfect play: how often does its move throw away a win or a draw?"""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.origin import in_data, origin_of
from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.solver import MAX_SECONDS, GuideChoice, Solver
from c4agents.stored.checkpoint import stored_games
from c4env.errors import InputError, as_list, number
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import Player, chosen_columns
from c4env.player.specs import Spec, make_players, player_name
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import KINDS, PHASES, kinds_of, shipped_set
from c4train.judging.grades import Errors, Grade, Marks, Mistake
from c4train.judging.score_checks import check_errors, check_sample
from c4train.judging.solutions import solve_moves
from c4train.seeds import check_seed

_AT_ONCE = 250
_WORST = 5

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, eq=False)
class _Answers:
    """A player's move in each of n positions."""

    columns: Array  # (n,) int64
    best: Array  # (n,) int8: the position's score, or UNKNOWN
    played: Array  # (n,) int8: the move's score, or FULL or UNKNOWN
    seconds: float  # that the player took in all

    def known(self) -> Array:
        return (self.best != UNKNOWN) & (self.played != UNKNOWN)

    def wrong(self) -> Array:
        return is_error(self.best, self.played) & self.known()

    def marks(self, which: Array) -> Marks:
        return Marks(
            **vars(Errors.of(self.wrong()[which])), best_move_rate=float((self.played == self.best)[which].mean())
        )


class Exam:
    """Position files whose scores have passed a check, or else the built-in test positions."""

    def __init__(
        self,
        board: Board,
        files: Files,
        time_limit: float,
        zero_based: bool = False,
        format: str | None = None,
        guide: GuideChoice = "auto",
    ) -> None:
        self._seconds = number("time_limit", time_limit, 0.001, MAX_SECONDS)
        self.solver = cache(lambda: Solver(board, guide=guide))  # the built-in test positions need none
        if guide != "auto":
            self.solver()  # which refuses a bad one at once
        sets = [read_file(path, board, zero_based=zero_based, format=format) for path in as_list(files)]
        for given in sets:
            if given.has_scores().any():
                check_sample(self.solver(), given)
        self.graded, self._is_doubted = PositionSet.join(sets or [shipped_set(board)]), bool(sets)

    def answers(
        self, agent: Player, rng: np.random.Generator, progress: Callable[[int, int], object] | None = None
    ) -> _Answers:
        started, tell = time.monotonic(), progress or (lambda done, count: None)
        answers = _answer(for_lone_positions(agent), self.graded, rng, self.solver, self._seconds, tell)
        if not answers.known().any():
            raise InputError(
                f"No position was solved within {self._seconds:g} s. Give later positions, or a longer time limit."
            )
        if self._is_doubted and (doubted := _doubted(self.graded, answers)).size:
            # A player that solved these positions to choose its moves leaves enough time to solve them again.
            check_errors(self.solver(), self.graded, doubted, answers.columns, 1 + 2 * (time.monotonic() - started))
        return answers

    def skipped(self, known: Array) -> list[str]:
        unsolved = (self.graded.moves[index] for index in np.flatnonzero(~known))
        return [*self.graded.faults, *(f"'{moves}' was not solved within {self._seconds:g} s." for moves in unsolved)]


def grade(
    player: str | Player,
    files: Files = (),
    *,
    board: Board | str | None = None,
    seed: int = 0,
    time_limit: float = 60,
    zero_based: bool = False,
    format: str | None = None,
    mistakes: bool = False,
    guide: GuideChoice = "auto",
    progress: Callable[[int, int], object] | None = None,
) -> Grade:
    """Grade on position files, or on the built-in test positions.

    A missing score is solved, for up to `time_limit` seconds. A given score that proves wrong raises `InputError`.
    `zero_based` is for files whose first column of the board is 0, and `format` names their form in place of the guess.
    With `mistakes`, the report lists every one. `guide` is the solver's.
    """
    _check_one_player(player, files)
    board, (agent,) = make_players([player], board)
    rng = np.random.default_rng(check_seed(seed))
    exam = Exam(board, files, time_limit, zero_based, format, guide)
    graded, answers = exam.graded, exam.answers(agent, rng, progress)
    known = answers.known()
    kinds = kinds_of(graded.positions, answers.best)
    worst_first = _worst_first(answers)[: None if mistakes else _WORST]
    listed = [_mistake(index, KINDS[kinds[index]], graded, answers, exam.solver, time_limit) for index in worst_first]
    seen = in_data(getattr(agent, "data_keys", None), graded.positions)
    return Grade(
        player_name(player),
        str(board),
        answers.marks(known),
        {KINDS[kind]: answers.marks(known & (kinds == kind)) for kind in np.unique(kinds[known])},
        answers.seconds / len(graded.moves),
        listed[:_WORST],
        exam.skipped(known),
        listed if mistakes else None,
        origin_of(agent),
        None if seen is None else int((known & seen).sum()),
        answers.marks(known & ~seen) if seen is not None and (known & ~seen).any() else None,
    )


def _check_one_player(player: str | Player, files: Files) -> None:
    first = Spec.parse(os.fspath(player)) if isinstance(player, str | os.PathLike) else None
    if first and first.kind == "path" and (Path(first.target) / "sweep.json").exists():
        raise InputError(f"{first.target} is a sweep, and grade takes one player. Use: c4 compare {first.target}")
    for name in map(os.fspath, as_list(files)):
        spec = Spec.parse(name)
        is_checkpoint = Path(spec.target).suffix == ".npz" and stored_games(Path(spec.target)) is not None
        if is_checkpoint or (not Path(name).is_file() and (spec.kind != "path" or Path(spec.target).is_dir())):
            raise InputError(
                f"{name} is no file of positions, and grade takes one player. For several, use: "
                f"c4 compare {player_name(player)} {name}"
            )


def is_error(best: Array, played: Array) -> Array:
    """A move that changes the outcome, or one into a full column."""
    return (np.sign(best) != np.sign(played)) | (played == FULL)


def quick_grade(
    player: Player, solved: PositionSet, data_keys: Array | None, rng: np.random.Generator
) -> dict[str, Any]:
    """A run's own grade, on a set that has every column's score: overall, and the rate in each of the `phases`."""
    columns = chosen_columns(for_lone_positions(player), solved.positions, rng)
    wrong = is_error(solved.scores, solved.column_scores[np.arange(len(columns)), columns])
    phases, seen = kinds_of(solved.positions, solved.scores) // 3, in_data(data_keys, solved.positions)
    rates = {PHASES[phase]: float(wrong[phases == phase].mean()) for phase in np.unique(phases)}
    return asdict(Errors.of(wrong)) | {"phases": rates} | ({} if seen is None else {"in_data": int(seen.sum())})


def _answer(
    agent: Player,
    graded: PositionSet,
    rng: np.random.Generator,
    solver: Callable[[], Solver],
    time_limit: float,
    progress: Callable[[int, int], object],
) -> _Answers:
    """The agent's moves and their scores, a part at a time so that progress is steady."""
    chosen_columns(agent, graded.positions[:1], np.random.default_rng(0))  # loading kernels isn't thinking time
    count, done, seconds, parts = len(graded.moves), 0, 0.0, []

    def tell(*_: int) -> None:
        progress(done, count)

    while done < count:
        part = slice(done, done + _AT_ONCE)
        positions = graded.positions[part]
        columns, spent = _timed_moves(agent, positions, rng)
        best, played = graded.scores[part], graded.column_scores[part][np.arange(len(columns)), columns]
        if UNKNOWN in best or UNKNOWN in played:
            best, played = solve_moves(solver(), positions, columns, best, played, time_limit, tell)
        parts.append((columns, best, played))
        done, seconds = done + len(columns), seconds + spent
        tell()
    columns, best, played = map(np.concatenate, zip(*parts, strict=True))
    return _Answers(columns, best, played, seconds)


def _timed_moves(agent: Player, positions: Positions, rng: np.random.Generator) -> tuple[Array, float]:
    started = time.perf_counter()
    return chosen_columns(agent, positions, rng), time.perf_counter() - started


def _doubted(graded: PositionSet, answers: _Answers) -> Array:
    """The indices of the errors that rest on a file's scores."""
    return np.flatnonzero(answers.wrong() & (answers.played != FULL) & graded.has_scores())


def _worst_first(answers: _Answers) -> Array:
    """The indices of the errors. Worst of all is a win turned into a loss; after that, the most score lost."""
    wrong = np.flatnonzero(answers.wrong())
    best, played = answers.best[wrong].astype(int), answers.played[wrong].astype(int)
    return wrong[np.lexsort((played - best, np.sign(played) - np.sign(best)))]


def _mistake(
    index: int, kind: str, graded: PositionSet, answers: _Answers, solver: Callable[[], Solver], time_limit: float
) -> Mistake:
    scores, best, played = graded.column_scores[index], int(answers.best[index]), int(answers.played[index])
    if UNKNOWN in scores:
        better = solver().best_moves(graded.positions[index], None, time_limit)
    else:
        better = np.flatnonzero(scores == best)
    return Mistake(
        graded.moves[index],
        int(answers.columns[index]) + 1,
        None if played == FULL else played,
        (better[better != UNKNOWN] + 1).tolist(),
        best,
        kind,
    )
