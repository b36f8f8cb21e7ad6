"""Turns a fault in the code that a spec names into one message, with the position in which it happened."""

import sysconfig
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, PlayerError, RefereeError, Unanswered, described
from c4env.game.grids import find_games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.player import Player, chosen_columns
from c4env.player.wrappers import ASKING, Transparent
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, interrupted_at_limit

_LIBRARIES = [str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))]


class Guarded(Transparent):
    """Reports what `player` raises, and a choice that is no column, as a `PlayerError`."""

    def __init__(self, player: Player, spec: str) -> None:
        vars(self)["_spec"] = spec
        super().__init__(player)

    def _passed_on(self, name: str, member: Any) -> Any:
        return _Asking(self._spec, member) if name in ASKING and callable(member) else member

    def _new_game(self) -> Player:
        try:
            return super()._new_game()
        except (Exception, SystemExit) as error:
            raise PlayerError("error", cause_of(error), f"The player {self._spec} failed in new_game(). ") from error

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return _Asking(self._spec, lambda some: chosen_columns(self._player, some, rng))(positions)


class _Asking:
    def __init__(self, spec: str, ask: Callable[..., Any]) -> None:
        self._spec, self._ask = spec, ask

    def __call__(self, positions: Positions, *others: Any, **options: Any) -> Any:
        try:
            with interrupted_at_limit():
                return self._ask(positions, *others, **options)
        except (OutOfTimeError, MemoryError, RefereeError, Unanswered):
            raise
        except (Exception, SystemExit) as error:
            culprits, last = _narrowed(lambda some: self._ask(some, *others, **options), positions, error)
            raise failure_on(self._spec, culprits, last) from error


@dataclass(frozen=True)
class Absent:
    """Stands in for a player that can't play, and loses each game at its first turn."""

    fault: PlayerError

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        raise self.fault.with_traceback(None)


def as_fault(error: BaseException) -> PlayerError:
    return error if isinstance(error, PlayerError) else PlayerError("error", cause_of(error))


def failure_on(spec: str, positions: Positions, error: BaseException) -> PlayerError:
    place = position_name(positions) if len(positions) == 1 else f"a batch of {len(positions):,} positions"
    fault = as_fault(error)
    return PlayerError(fault.kind, fault.cause, f"The player {spec} failed on {place}. ")


def position_name(position: Positions) -> str:
    """By a game that gives it or, if it was set up by hand and has none, by its grid."""
    _, moves, faults = find_games(position.grids(), position.board)
    if faults:
        return f"the grid {position.grids()[0].tolist()}"
    return f"the position {format_moves(moves[0], position.board)}" if position.plies()[0] else "the empty board"


def cause_of(error: BaseException) -> str:
    """The error, and the line of the user's code that led to it."""
    line = users_line((frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__))
    return (str(error) if isinstance(error, InputError) else described(error)) + line


def users_line(frames: Iterable[tuple[str, int | None]]) -> str:
    """The last of a traceback's files and lines that is not a library's, in brackets."""
    own = [(Path(file), line) for file, line in frames if _is_users(file)]
    return f" ({own[-1][0].name}, line {own[-1][1]})" if own else ""


@lru_cache
def _is_users(file: str) -> bool:
    return file.endswith(".py") and not any(map(Path(file).is_relative_to, _LIBRARIES))


def _narrowed(
    ask: Callable[[Positions], object], positions: Positions, error: BaseException
) -> tuple[Positions, BaseException]:
    """Halve a batch for as long as one half still fails."""
    middle = len(positions) // 2
    for half in (positions[:middle], positions[middle:]) if middle else ():
        try:
            ask(half)
        except (Exception, SystemExit) as again:
            return _narrowed(ask, half, again)
    return positions, error
