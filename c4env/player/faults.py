"""Turns a fault in the code that a spec names into one message, with the position in which it happened."""

import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, described
from c4env.game.grids import find_games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.player import Player, chosen_columns
from c4env.player.wrappers import Transparent
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError

# The optional members that ask a player something. Each takes positions first.
_ASKING = ("scores", "sampled_scores", "details", "choices", "choose_with_notes", "think")
_LIBRARIES = [str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))]


class Guarded(Transparent):
    """Reports what `player` raises, and a choice that is no column, as an `InputError`."""

    def __init__(self, player: Player, spec: str) -> None:
        vars(self)["_spec"] = spec
        super().__init__(player)

    def _passed_on(self, name: str, member: Any) -> Any:
        return _Asking(self._spec, member) if name in _ASKING and callable(member) else member

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return _Asking(self._spec, lambda some: chosen_columns(self._player, some, rng))(positions)


class _Asking:
    def __init__(self, spec: str, ask: Callable[..., Any]) -> None:
        self._spec, self._ask = spec, ask

    def __call__(self, positions: Positions, *others: Any, **options: Any) -> Any:
        try:
            return self._ask(positions, *others, **options)
        except (OutOfTimeError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            culprits, last = _narrowed(lambda some: self._ask(some, *others, **options), positions, error)
            raise fault_in(self._spec, culprits, last) from error


def fault_in(spec: str, positions: Positions, error: BaseException) -> InputError:
    place = position_name(positions) if len(positions) == 1 else f"a batch of {len(positions):,} positions"
    return InputError(f"The player {spec} failed on {place}. {cause_of(error)}")


def position_name(position: Positions) -> str:
    """By a game that gives it or, if it was set up by hand and has none, by its grid."""
    _, moves, faults = find_games(position.grids(), position.board)
    if faults:
        return f"the grid {position.grids()[0].tolist()}"
    return f"the position {format_moves(moves[0])}" if position.plies()[0] else "the empty board"


def cause_of(error: BaseException) -> str:
    """The error, and the line of the user's code that led to it."""
    files = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(Path(frame.filename))]
    line = f" ({Path(files[-1].filename).name}, line {files[-1].lineno})" if files else ""
    return (str(error) if isinstance(error, InputError) else described(error)) + line


def _is_users(file: Path) -> bool:
    return file.suffix == ".py" and not any(map(file.is_relative_to, _LIBRARIES))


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
