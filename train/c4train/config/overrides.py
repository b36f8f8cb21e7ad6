"""Changes to a config's values before they are checked: by dotted keys, and by laying one config over another."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from c4agents.settings import Settings, lower_case, plain_key
from c4env.errors import InputError, shown
from c4train.config.schema import SECTIONS, as_list
from c4train.textfile import parse_yaml

Values = dict[str, Any]


def parse_overrides(items: Iterable[str]) -> Values:
    """`KEY=VALUE` texts from the command line."""
    overrides = {}
    for item in items:
        key, equals, text = item.partition("=")
        if not equals or not key.strip():
            raise InputError(
                f"{shown(item)} is not a setting. Write KEY=VALUE, such as games=100_000 or learner.decay=0.9."
            )
        if plain_key(key) in overrides:
            raise InputError(f"{shown(key)} is set twice. Keep one.")
        overrides[plain_key(key)] = parse_value(key, text)
    return overrides


def parse_value(key: str, text: str) -> Any:
    """A value from the command line is YAML, except that unquoted text stays as it was typed, `#` and all."""
    quoted = text.lstrip().startswith(("'", '"'))
    if plain_key(key) == "name" and not quoted:
        return text.strip()
    value = parse_yaml(text, f"The value of {key}")
    return text.strip() if isinstance(value, str) and " #" in text and not quoted else value


def with_overrides(values: Values, overrides: Mapping[str, Any]) -> Values:
    for key, value in overrides.items():
        if plain_key(key).startswith("curriculum."):
            values = _with_missing_keys(values, {"curriculum": "random"})
        values = _with_value(_spelled_out(values), key.split("."), copy.deepcopy(value), key)
    return values


def kept_by_another_learner(values: Values, overrides: Mapping[str, Any]) -> list[str]:
    """The learner's settings that stay as they are, if `overrides` change its kind."""
    changes = {plain_key(key): value for key, value in overrides.items()}
    section = next((value for key, value in values.items() if plain_key(key) == "learner"), None)
    if "learner.kind" not in changes or "learner" in changes or not isinstance(section, Mapping):
        return []
    own = {plain_key(key): value for key, value in section.items()}
    if lower_case(own.get("kind", "sequence")) == lower_case(changes["learner.kind"]):
        return []
    return [key for key in own if f"learner.{key}" not in changes]


def on_top_of(base: Values, own: Values) -> Values:
    """`own`, with the keys that it lacks from `base`, inside sections too. Another kind of learner takes none."""
    values = _with_missing_keys(_with_learner_section(own), base)
    for key, value in values.items():
        below = base.get(plain_key(key)) if plain_key(key) in SECTIONS else None
        if isinstance(below, Mapping) and isinstance(value, Mapping | None):
            kinds = {lower_case(kind) for name, kind in (value or {}).items() if plain_key(name) == "kind"}
            if all(kind == below.get("kind") for kind in kinds):
                values[key] = _with_missing_keys(value or {}, below)
    return values


def _with_missing_keys(own: Mapping[str, Any], base: Mapping[str, Any]) -> Values:
    given = set(map(plain_key, own))
    return {key: value for key, value in base.items() if key not in given} | dict(own)


def _with_learner_section(values: Values) -> Values:
    """`learner: KIND` in its long form."""
    short = [key for key, value in values.items() if plain_key(key) == "learner" and isinstance(value, str)]
    return values | {key: {"kind": values[key]} for key in short}


def _spelled_out(values: Values) -> Values:
    """The long forms of `learner` and `curriculum`, which an override can reach into."""
    values = _with_learner_section(values)
    for key in [key for key in values if plain_key(key) == "curriculum"]:
        stages = as_list(values[key])
        if isinstance(stages, list):
            values[key] = [{"opponent": stage} if isinstance(stage, str) else stage for stage in stages]
    return values


def _with_value(values: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(values, list):
        if not step.isdecimal() or int(step) >= len(values):
            raise InputError(
                f"In {shown(key)}, {shown(step)} must be a place in the list, from 0 to {len(values) - 1}."
            )
        return [_with_value(item, rest, value, key) if i == int(step) else item for i, item in enumerate(values)]
    if isinstance(values, Settings):
        return type(values).read(_with_value(values.model_dump(), path, value, key), key)
    if values is not None and not isinstance(values, Mapping):
        raise InputError(
            f"Can't set {shown(key)}: the config has the plain value {shown(values)} there. Set the whole of it."
        )
    values = dict(values or {})
    name = next((name for name in values if plain_key(name) == plain_key(step)), step)
    return values | {name: _with_value(values.get(name), rest, value, key)}


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value by its dotted key, as a number or a text."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, int | float | str) else str(value)
