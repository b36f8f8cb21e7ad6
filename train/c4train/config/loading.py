"""Reads a config from a file, a recipe or a mapping."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from c4agents.settings import plain_key
from c4agents.stored.migrations import FORMER_RECIPES, upgraded_config
from c4agents.stored.storage import read_marker
from c4env.errors import InputError, shown, suggestion
from c4train.config.overrides import Values, kept_by_another_learner, on_top_of, with_overrides
from c4train.config.schema import SECTIONS, Config
from c4train.textfile import MAX_BYTES, parse_yaml, read_text

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config

MAX_STORED_BYTES = 8 * 2**20  # a run's own config has every default and alias written out, and always fits in this


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in a YAML file, a recipe or a mapping, with `overrides` such as `{"learner.decay": 0.9}`.

    >>> load_config("sequence", {"learner.decay": 0.9}).learner.decay
    0.9
    """
    if isinstance(source, Config):  # keep the learner's own class, which may not be registered
        origin, values = "The config", source.values() | {"learner": source.learner}
    elif isinstance(source, Mapping):
        origin, values = "The config", dict(source)
    else:
        origin = os.fspath(source)
        values = find_config(origin)
    changes = dict(overrides or {})
    new_base = {key: changes.pop(key) for key in list(changes) if plain_key(key) == "base"}
    values = _with_base(with_overrides(values, new_base), origin)
    if kept := kept_by_another_learner(values, changes):
        logging.getLogger("c4env").warning(
            "learner.kind=KIND keeps the config's other learner settings: %s. To start from that learner's own "
            "defaults, set learner=KIND.",
            ", ".join(kept),
        )
    values = with_overrides(values, changes)
    values = {key: value for key, value in values.items() if value is not None or plain_key(key) not in SECTIONS}
    return Config.read(values, origin + (f" with {', '.join(overrides)} changed" if overrides else ""))


def read_values(path: Path, origin: str) -> Values:
    """A file's values, unchecked. Messages call it `origin`."""
    is_stored = path.with_name("run.json").exists()
    values = parse_yaml(read_text(path, MAX_STORED_BYTES if is_stored else MAX_BYTES), origin)
    if not isinstance(values, dict):
        raise InputError(f"{origin} is not a config. It needs lines of `key: value`, such as `games: 100_000`.")
    if is_stored and path.name == "config.yaml":
        values = upgraded_config(values, read_marker(path.with_name("run.json"), "run")["version"])
    return values if "name" in map(plain_key, values) else values | {"name": path.stem}


def _with_base(values: Values, origin: str) -> Values:
    """Fill in what `values` leaves out from the recipe that its `base` names."""
    keys = [key for key in values if plain_key(key) == "base"]
    if len(keys) > 1:
        raise InputError(f"{origin}: the key 'base' is given twice. Keep one.")
    own = {key: value for key, value in values.items() if key not in keys}
    if not keys or values[keys[0]] is None:
        return own
    name = str(values[keys[0]]).strip().lower().removesuffix(".yaml")
    if (recipe := _recipe(name)) is None:
        raise InputError(f"{origin}: base: there is no recipe called {shown(name)}. {suggestion(name, recipes())}")
    return on_top_of(_with_base(recipe, name), own)


def recipes() -> dict[str, Path]:
    """They lie inside the package in a wheel, and in the checkout in an editable install."""
    package = Path(__file__).parent.parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(name: str) -> Values:
    """The unchecked values of the file of that name, or else of the recipe."""
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112 - these never raise
        return read_values(Path(name), name)
    if recipe := _recipe(name.lower()):
        return recipe
    near = [f"Did you mean {name}{end}?" for end in (".yaml", ".yml", "/config.yaml") if os.path.exists(name + end)]  # noqa: PTH110
    raise InputError(
        f"{shown(name, 200)} is neither a config file nor a recipe. {[*near, suggestion(name, recipes())][0]}"
    )


def _recipe(name: str) -> Values | None:
    if name in FORMER_RECIPES:
        return FORMER_RECIPES[name] | {"name": name}
    return read_values(recipes()[name], name) if name in recipes() else None
