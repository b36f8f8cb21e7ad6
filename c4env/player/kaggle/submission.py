"""A submission as a player: a fresh copy for each game and seat, on Kaggle's clock."""

import itertools
import logging
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import PlayerError, number
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import check_board
from c4env.player.faults import failure_on, users_line
from c4env.player.kaggle.host import Host
from c4env.player.kaggle.lone_answers import LoneAnswers
from c4env.player.source import UNKNOWN_SOURCE
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, check_time

SECONDS, OVERAGE = 2, 60  # Kaggle's
_GRACE = 0.5  # seconds that a late answer is waited for, which spares a new process and covers the pipes' delays
_KAGGLES_FOLDER = "/kaggle_simulations"

_numbers = itertools.count()


def checked_clock(seconds: float = SECONDS, overage: float = OVERAGE) -> tuple[float, float]:
    return number("seconds", seconds, 0, 3600), number("overage", overage, 0, 86_400)


class Submission:
    """A move has `seconds`. What it takes beyond that comes out of the game's `overage`, until that is used up."""

    is_hosted = True
    source = UNKNOWN_SOURCE

    def __init__(self, file: Path, board: Board, /, seconds: float = SECONDS, overage: float = OVERAGE) -> None:
        self.board, self.name = board, f"kaggle:{file}"
        self.seconds, self.overage = checked_clock(seconds, overage)
        configuration = {
            "columns": board.columns,
            "rows": board.rows,
            "inarow": board.connect,
            "actTimeout": seconds,
            "timeout": seconds,
            "agentTimeout": overage,
            "episodeSteps": 1000,
            "runTimeout": 1200,
        }
        self.host, self._lone, self._warned = Host(file, configuration), LoneAnswers(self.name), False
        Copy(self).load()

    def new_game(self) -> "Copy":
        copy = Copy(self)
        self.host.games.add(copy)
        return copy

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        """Each answer is that of a fresh copy. `rng` moves on only if one of them drew from a global generator."""
        check_board(self.board, positions)
        unused, first_seed = rng.bit_generator.state, int(rng.integers(2**31))
        columns, has_drawn = np.empty(len(positions), np.int64), False
        for index, cells in enumerate(_cells(positions)):
            try:
                columns[index], drew = self._lone.answer(Copy(self, first_seed + index), cells)
            except PlayerError as fault:
                raise failure_on(self.name, positions[index], fault) from None
            has_drawn |= drew
        if not has_drawn:
            rng.bit_generator.state = unused
        return columns

    def warn_of_numpy(self) -> None:
        if not self._warned:
            self._warned = True
            logging.getLogger("c4env").warning(
                "%s answers with a NumPy integer, which loses the game on Kaggle. Return int(column).", self.name
            )


class Copy:
    """One run of a submission's file, with its clock."""

    def __init__(self, of: Submission, seed: int | None = None) -> None:
        self._of, self._seed, self._number = of, seed, next(_numbers)
        self._overage = of.overage
        self.last_seconds = 0.0
        weakref.finalize(self, of.host.end_copy, self._number)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """What it remembers is in another process, so its twin starts afresh."""
        return Copy, (self._of, self._seed)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        check_board(self._of.board, positions)
        if self._seed is None:
            self._seed = int(rng.integers(2**31))
        try:
            return np.array([self.move(cells)[0] for cells in _cells(positions)], np.int64)
        except PlayerError as fault:
            raise failure_on(self._of.name, positions, fault) from None

    def load(self) -> None:
        try:
            self._ask(None, watch=False)
        except PlayerError as fault:
            raise PlayerError("load", f"loading it failed. {fault}") from None

    def move(self, cells: list[int], is_lone: bool = False) -> tuple[int, bool]:
        """The column and, for a lone position, which has a full clock, whether it drew from a global generator."""
        if is_lone:
            self._overage = self._of.overage
        ply, columns = len(cells) - cells.count(0), self._of.board.columns
        answer = self._ask(
            {"remainingOverageTime": self._overage, "step": ply, "board": cells, "mark": 1 + ply % 2}, is_lone
        )
        if answer["column"] not in range(columns):
            raise PlayerError(
                "illegal", f"It answered {answer['shown']}, and a move is an int from 0 to {columns - 1}."
            )
        if answer["is_numpy"]:
            self._of.warn_of_numpy()
        return answer["column"], answer["drew"]

    def _ask(self, observation: dict[str, Any] | None, watch: bool) -> dict[str, Any]:
        of, allowed = self._of, self._of.seconds + self._overage
        request = {"copy": self._number, "seed": self._seed or 0, "observation": observation, "watch": watch}
        check_time()
        try:
            answer = of.host.ask(request, allowed + _GRACE)
        except OutOfTimeError:
            raise OutOfTimeError(f"The time limit was reached while {of.name} had not answered.") from None
        if answer is None or answer["seconds"] > allowed:
            raise PlayerError(
                "timeout",
                f"It gave no answer within a move's {of.seconds:g} s and its last {self._overage:.3g} s of overage.",
            )
        self.last_seconds = answer["seconds"]
        self._overage -= max(0, self.last_seconds - of.seconds)
        if "error" in answer:
            raise PlayerError("error", answer["error"] + users_line(answer["frames"]) + _advice(answer["error"]))
        return answer


def _cells(positions: Positions) -> list[list[int]]:
    return positions.grids().reshape(-1, positions.board.cells).tolist()


def _advice(error: str) -> str:
    if _KAGGLES_FOLDER not in error:
        return ""
    return (
        f". The folder {_KAGGLES_FOLDER}/agent exists only on Kaggle. Here, a submission's files are in "
        'os.path.dirname(configuration["__raw_path__"]).'
    )
