"""The exception for a user's mistake, and the checks that raise it."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

MAX_SEED = 2**63 - 1


class InputError(ValueError):
    """Something that the user gave can't be used. The message names the cause and the fix."""


class PlayerError(InputError):
    """A fault of a player's own, of a `kind` such as load, error, illegal or timeout. `cause` omits who and where."""

    def __init__(self, kind: str, cause: str, preamble: str = "") -> None:
        super().__init__(preamble + cause)
        self.kind, self.cause, self.preamble = kind, cause, preamble

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return PlayerError, (self.kind, self.cause, self.preamble)


class RefereeError(InputError):
    """Trouble that is no player's fault, such as a full disk or a server that is down. It always stops a command."""


class Unanswered(PlayerError):
    """Some of a batch's replies give no move. `faults` has those by row, and `columns` the moves of the other rows."""

    def __init__(self, first: PlayerError, columns: Any, faults: dict[int, PlayerError]) -> None:
        super().__init__(first.kind, first.cause, first.preamble)
        self.columns, self.faults = columns, faults


def shown(value: object, limit: int = 70) -> str:
    """`value` as it is quoted in a message."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def described(error: BaseException) -> str:
    """An error in a user's code, on one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name and lists them all."""
    names = sorted(valid)
    nearest = get_close_matches(name[:100].lower(), names, n=1)
    return (f"Did you mean '{nearest[0]}'? " if nearest else "") + f"Choose from: {', '.join(names)}."


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}.")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {shown(value)}.")
    return float(value)


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` names, in any letter case."""
    valid = list(choices)
    if not isinstance(value, str) or value.lower() not in valid:
        raise InputError(f"{name} can't be {shown(value)}. {suggestion(str(value), valid)}")
    return value.lower()


def as_list(given: Any) -> list[Any]:
    """For an argument that takes one name, path or player, or several."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise RefereeError(
                f"This needs the '{extra}' extra, and {module} is not installed. "
                f'In the c4env checkout, run: pip install ".[{extra}]"'
            )


def check_seed(seed: int) -> int:
    return whole_number("seed", seed, 0, MAX_SEED)
