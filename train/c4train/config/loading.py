"""Reads a config from a file, a recipe or a mapping."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from c4agents.settings import plain_key
from c4env.errors import InputError
from c4train.config.overrides import Values, kept_by_another_learner, on_top_of, with_overrides
from c4train.config.recipes import find_config, find_recipe
from c4train.config.schema import SECTIONS, Config
from c4train.textfile import read_text
from c4train.yamlfile import MAX_BYTES, parse_yaml

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config

MAX_STORED_BYTES = 8 * 2**20  # a run's own config has every default and alias written out, and always fits in this


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in a YAML file, a recipe or a mapping, with `overrides` such as `{"learner.decay": 0.9}`."""
    if isinstance(source, Config):  # keep the learner's own class, which may not be registered
        origin, values = "The config", source.values() | {"learner": source.learner}
    elif isinstance(source, Mapping):
        origin, values = "The config", dict(source)
    else:
        origin = os.fspath(source)
        values = read_values(find_config(origin), origin)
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
    limit = MAX_STORED_BYTES if path.with_name("run.json").exists() else MAX_BYTES
    values = parse_yaml(read_text(path, limit), origin)
    if not isinstance(values, dict):
        raise InputError(f"{origin} is not a config. It needs lines of `key: value`, such as `games: 100_000`.")
    return values if "name" in map(plain_key, values) else values | {"name": path.stem}


def _with_base(values: Values, origin: str) -> Values:
    """Fill in what `values` leaves out from the recipe that its `base` names."""
    keys = [key for key in values if plain_key(key) == "base"]
    if len(keys) > 1:
        raise InputError(f"{origin}: the key 'base' is given twice. Keep one.")
    own = {key: value for key, value in values.items() if key not in keys}
    if not keys or values[keys[0]] is None:
        return own
    try:
        recipe = find_recipe(values[keys[0]])
    except InputError as error:
        raise InputError(f"{origin}: base: {error}") from None
    return on_top_of(_with_base(read_values(recipe, recipe.stem), recipe.stem), own)
