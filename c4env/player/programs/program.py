"""A program as a player: a fresh copy for each game and seat, on Kaggle's clock."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import PlayerError, RefereeError, described, number, one_of
from c4env.game.board import Board
from c4env.game.grids import find_games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.player import check_board
from c4env.player.clock import OVERAGE, SECONDS, Clock
from c4env.player.faults import failure_on
from c4env.player.programs.hand_ins import located
from c4env.player.programs.lone_answers import LoneAnswers
from c4env.player.programs.workplace import Setting, Workplace
from c4env.player.source import UNKNOWN_SOURCE
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, check_time

MEMORY_MB = 1200


class Program:
    """A Kaggle submission or a command. docs/marking.md describes the options."""

    is_hosted = True
    source = UNKNOWN_SOURCE

    def __init__(
        self,
        kind: str,
        target: str,
        board: Board,
        /,
        seconds: float = SECONDS,
        overage: float = OVERAGE,
        memory_mb: float = MEMORY_MB,
        adapter: str | None = None,
        sandbox: str = "yes",
        prints: str = "yes",
        replay: str = "no",
    ) -> None:
        self.board, self.name = board, f"{kind}:{target}"
        files, main, command = located(target, is_command=kind == "exec")
        setting = Setting(
            name=self.name,
            board=board,
            files=files,
            main=main,
            command=command,
            clock=Clock.checked(seconds, overage),
            megabytes=checked_memory(memory_mb),
            adapter=None if adapter is None else checked_adapter(adapter),
            is_confined=_is_yes("sandbox", sandbox),
            prints=_is_yes("prints", prints),
            replays=_is_yes("replay", replay),
        )
        self.workplace, self._lone = Workplace(setting), LoneAnswers(self.name, setting.prints)
        with _naming_the_wait(self.name):
            self.workplace.start()

    def new_game(self) -> "Copy":
        return Copy(self.workplace)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        """Each answer is that of a fresh copy. `rng` moves on only if one of them drew from a global generator."""
        check_board(self.board, positions)
        unused, first_seed = rng.bit_generator.state, int(rng.integers(2**31))
        columns, has_drawn = np.empty(len(positions), np.int64), False
        for index, cells in enumerate(_cells(positions)):
            try:
                columns[index], drew = self._lone.answer(Copy(self.workplace, first_seed + index), cells)
            except PlayerError as fault:
                raise failure_on(self.name, positions[index], fault) from None
            has_drawn |= drew
        if not has_drawn:
            rng.bit_generator.state = unused
        return columns


class Copy:
    """The program as it is started for one game, with its clock.

    On Kaggle every game begins on the empty board, and programs rely on that. So a copy that fails on a later first
    position starts again, and is first asked about its earlier turns in a game that leads there. That is a *replay*.
    """

    def __init__(self, workplace: Workplace, seed: int | None = None) -> None:
        self._workplace, self._setting, self._seed = workplace, workplace.setting, seed
        self._clock, self._ticket, self._is_new = replace(self._setting.clock), workplace.ticket(), True
        self.last_seconds = 0.0

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """What it remembers is in another process, so its twin starts afresh."""
        return Copy, (self._workplace, self._seed)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        check_board(self._setting.board, positions)
        if self._seed is None:
            self._seed = int(rng.integers(2**31))
        try:
            return np.array([self.move(cells)[0] for cells in _cells(positions)], np.int64)
        except PlayerError as fault:
            raise failure_on(self._setting.name, positions, fault) from None

    def move(self, cells: list[int], is_lone: bool = False) -> tuple[int, bool]:
        """The column and, for a lone position, which has a full clock, whether it drew from a global generator."""
        if is_lone:
            self._clock = replace(self._setting.clock)
        starts_late, self._is_new = self._is_new and _ply(cells) >= 2, False
        if starts_late and self._setting.replays:
            self._replay(cells)
        try:
            return self._ask(cells, watch=is_lone)
        except PlayerError as fault:
            if not starts_late or self._setting.replays or fault.kind != "error":
                raise
            try:
                self._replay(cells)
            except PlayerError:
                raise fault from None
        return self._ask(cells, watch=is_lone)

    def _replay(self, cells: list[int]) -> None:
        """Its answers are passed over, and cost it no time."""
        board, ply = self._setting.board, _ply(cells)
        _, games, faults = find_games(np.reshape(cells, (1, board.rows, board.columns)), board)
        earlier = [] if faults else [format_moves(games[0, :turn], board) for turn in range(ply % 2, ply, 2)]
        self._ticket = self._workplace.ticket()
        for each in _cells(Positions.from_moves(earlier, board)):
            self._clock = replace(self._setting.clock)
            self._ask(each, is_replay=True)
        self._clock = replace(self._setting.clock)

    def _ask(self, cells: list[int], watch: bool = False, is_replay: bool = False) -> tuple[int, bool]:
        ply, columns = _ply(cells), self._setting.board.columns
        observation = {"remainingOverageTime": self._clock.overage, "step": ply, "board": cells, "mark": 1 + ply % 2}
        question = {"observation": observation, "watch": watch, "is_replay": is_replay}
        with _naming_the_wait(self._setting.name):
            check_time()
            answer = self._workplace.ask(self._ticket, self._seed or 0, question, self._clock)
        self.last_seconds = answer["seconds"]
        if answer["column"] not in range(columns):
            wrong = f"It answered {answer['shown']}, and a move is an int from 0 to {columns - 1}."
            raise PlayerError("illegal", f"{wrong} {answer['advice']}".strip())
        return answer["column"], answer["drew"]


def checked_memory(megabytes: float) -> float:
    return number("memory_mb", megabytes, 50, 2**20)


def checked_adapter(adapter: Any) -> Path:
    path = Path(str(adapter))
    try:
        ast.parse(path.read_bytes(), path.name)
    except (OSError, SyntaxError, ValueError) as error:
        raise RefereeError(f"The adapter {path} can't be read as Python. {described(error)}") from None
    return path.absolute()


def _is_yes(option: str, value: object) -> bool:
    return one_of(option, value, ("yes", "no")) == "yes"


@contextmanager
def _naming_the_wait(name: str) -> Iterator[None]:
    try:
        yield
    except OutOfTimeError:
        raise OutOfTimeError(f"The time limit was reached while {name} had not answered.") from None


def _ply(cells: list[int]) -> int:
    return len(cells) - cells.count(0)


def _cells(positions: Positions) -> list[list[int]]:
    return positions.grids().reshape(-1, positions.board.cells).tolist()
