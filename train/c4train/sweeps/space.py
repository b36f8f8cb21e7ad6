"""What `--vary` names: for each key a list of values, or a range of numbers."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from c4agents.settings import plain_key
from c4env.errors import InputError, shown
from c4train.config import Config
from c4train.config.overrides import parse_value
from c4train.textfile import parse_yaml

MAX_RUNS = 1000
Vary = Mapping[str, Sequence[Any] | str]  # a text is a range

_LIKE_A_RANGE = re.compile(r"[^/\\,\[]*\.\.[^/\\,]*")
_RANGE = re.compile(r"\s*(\S*?\d)\s*\.\.\s*([-+]?\d\S*?)\s*(:\s*log\s*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    is_log: bool
    is_whole: bool

    @classmethod
    def of(cls, key: str, text: str, changed: Callable[[Any], Config]) -> "Range":
        """`changed(value)` is the config with that value for the key, which decides whether the numbers are whole."""
        match = _RANGE.fullmatch(text)
        try:
            ends = [_number(end) for end in (match.groups()[:2] if match else ())]
        except ValueError:
            ends = []
        if not match or not ends:
            raise InputError(f"For {key}, {shown(text)} is not a range. Write LOW..HIGH or LOW..HIGH:log, as in 1..8.")
        if not ends[0] < ends[1] or (match[3] and ends[0] <= 0):
            raise InputError(f"For {key}, the range {text} must go upwards{', from above 0' * bool(match[3])}.")
        try:
            taken = [_setting(changed(end), key, end) for end in ends]
        except InputError as error:
            raise InputError(f"{key} can't have the range {text}. {error}") from error
        if any(type(value) not in (int, float) for value in taken):
            raise InputError(f"{key} is not a number, so it can't have a range. List its values, as in {key}=A,B.")
        return cls(taken[0], taken[1], bool(match[3]), all(type(value) is int for value in taken))

    def rounded(self, value: float) -> float:
        """To three digits of the value and of the range's width, so that a config stays readable."""
        if self.is_whole:
            return int(value)
        step = min(abs(value) or math.inf, self.high - self.low)
        return min(max(round(value, 2 - math.floor(math.log10(step))), self.low), self.high)


def check_vary(vary: Vary, may_have_ranges: bool) -> None:
    for key, values in vary.items():
        if plain_key(key) == "seed":
            raise InputError("The seed is not a setting to vary. Use --seeds N, which counts up from the config's.")
        if isinstance(values, str) and _LIKE_A_RANGE.fullmatch(values):
            if not may_have_ranges:
                raise InputError(f"{key}={values} is a range, which is for tuning. Add --trials N, or list values.")
        elif not isinstance(values, list | tuple) or not values or len(set(map(as_typed, values))) < len(values):
            raise InputError(f"To vary {shown(key)}, give a list of different values, not {shown(values)}.")


def parse_vary(items: Iterable[str]) -> dict[str, list[Any] | str]:
    """`KEY=A,B,C`, `KEY=[YAML, list]` or `KEY=LOW..HIGH` texts from the command line."""
    vary: dict[str, list[Any] | str] = {}
    for item in items:
        key, _, text = (part.strip() for part in item.partition("="))
        if not key or not text.strip(",") or plain_key(key) in vary:
            raise InputError(
                f"Can't vary {shown(item)}. Write KEY=A,B,C, such as learner.decay=0.5,0.9, once for each key."
            )
        if text.count(",") > MAX_RUNS:
            raise InputError(f"{shown(key)} has more values than a sweep's limit of {MAX_RUNS:,} runs.")
        if _LIKE_A_RANGE.fullmatch(text) and any(map(str.isdigit, text)):
            vary[plain_key(key)] = text
        elif text.startswith("["):
            vary[plain_key(key)] = parse_yaml(text, f"The values of {key}")
        else:
            vary[plain_key(key)] = [parse_value(key, part) for part in text.split(",") if part.strip()]
    return vary


def as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _number(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(text)
    return int(value) if re.fullmatch(r"[-+]?[\d_]+", text) else value


def _setting(config: Config, key: str, given: float) -> Any:
    """The value as the config has taken it."""
    found: Any = config.values()
    for step in map(plain_key, key.split(".")):
        if isinstance(found, list):
            found = found[int(step)]
        elif step == "method_options":
            found = found | found[step]
        else:
            found = next((value for name, value in found.items() if plain_key(name) == step), given)
    return found
