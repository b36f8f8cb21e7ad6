"""A Kaggle ConnectX submission as a player."""

import logging
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, number, shown
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import check_board
from c4env.player.faults import cause_of, fault_in
from c4env.runtime.kernels import Array
from c4env.runtime.threads import check_time

_EXTRA_SECONDS = 60  # that Kaggle gives each agent for a whole game


class Submission:
    """Asks the file's agent about one position at a time. It is told that a move has `seconds`, but is not timed."""

    def __init__(self, file: Path, board: Board, /, seconds: float = 2) -> None:
        self.board, self.name, self._agent = board, f"kaggle:{file}", _last_callable(file)
        number("seconds", seconds, 0, 3600)
        self._configuration = {
            "columns": board.columns,
            "rows": board.rows,
            "inarow": board.connect,
            "actTimeout": seconds,
            "timeout": seconds,
            "agentTimeout": _EXTRA_SECONDS,
            "episodeSteps": 1000,
            "runTimeout": 1200,
            "__raw_path__": str(file),
        }
        self._arguments = self._agent.__code__.co_argcount if hasattr(self._agent, "__code__") else 2
        self._warned = False

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        check_board(self.board, positions)
        columns, boards = np.empty(len(positions), np.int64), positions.grids().reshape(-1, self.board.cells)
        with _chance_from(rng), redirect_stdout(sys.stderr):
            for index, ply in enumerate(positions.plies().tolist()):
                check_time()
                try:
                    columns[index] = self._column(boards[index].tolist(), ply)
                except (Exception, SystemExit) as error:
                    raise fault_in(self.name, positions[index], error) from error
        return columns

    def _column(self, cells: list[int], ply: int) -> int:
        observation = _Fields(remainingOverageTime=_EXTRA_SECONDS, step=ply, board=cells, mark=1 + ply % 2)
        answer = self._agent(*(observation, _Fields(self._configuration))[: self._arguments])
        if isinstance(answer, bool) or not isinstance(answer, int | np.integer) or not 0 <= answer < self.board.columns:
            raise InputError(f"It answered {shown(answer)}, and a move is an int from 0 to {self.board.columns - 1}.")
        if not isinstance(answer, int) and not self._warned:
            self._warned = True
            logging.getLogger("c4env").warning(
                "%s answers with a NumPy integer, which loses the game on Kaggle. Return int(column).", self.name
            )
        return int(answer)


class _Fields(dict[str, Any]):
    """Submissions read their arguments by key or by attribute."""

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        self.__dict__ = self


def _last_callable(file: Path) -> Callable[..., Any]:
    """Run the file as Kaggle does: not as a script, and able to import the files beside it."""
    try:
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"can't read {file}: {error.strerror}.") from error
    names: dict[str, Any] = {}
    folder = str(file.resolve().parent)
    sys.path.append(folder)
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, str(file), "exec", dont_inherit=True), names)
    except (Exception, SystemExit) as error:
        raise InputError(f"loading it failed with {cause_of(error)}") from error
    finally:
        sys.path.remove(folder)
    callables = list(filter(callable, names.values()))
    if not callables:
        raise InputError("it defines no function. End it with `def agent(observation, configuration)`.")
    return callables[-1]


@contextmanager
def _chance_from(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators, which submissions use, for a while. `rng` moves on only if they were used."""
    unused, callers = rng.bit_generator.state, (random.getstate(), np.random.get_state())
    seed = int(rng.integers(2**32))
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
        fresh = random.Random(seed).random(), np.random.RandomState(seed).random()
        if (random.random(), np.random.random()) == fresh:
            rng.bit_generator.state = unused
    finally:
        random.setstate(callers[0])
        np.random.set_state(callers[1])
