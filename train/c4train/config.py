"""A run's config: its keys, and reading it from a file, a recipe or a mapping."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from c4agents.checkpoint import AnyLearnerSettings
from c4agents.settings import GameCount, Real, Settings, Share, Whole, plain_key
from c4env.board import Board
from c4env.errors import InputError, shown, suggestion
from c4env.specs import Spec
from c4train.seeds import MAX_SEED
from c4train.textfile import read_text
from c4train.yamlfile import MAX_BYTES, parse_yaml

SELF, POOL = "self", "pool"
_OPTIONAL_SECTIONS = ("learner", "openings", "pool", "evaluation", "checkpoints")


def _spec(text: str) -> str:
    if text.strip().lower() in (SELF, POOL):
        return text.strip().lower()
    spec = Spec.parse(text)
    if spec.kind == "py":
        raise InputError(
            f"{shown(text)} would import code, which a config never does. From Python, pass train(players=...)."
        )
    return str(spec)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | Mapping) else value


PlayerSpec = Annotated[str, AfterValidator(_spec)]
Plies = Annotated[Whole, Field(ge=0, le=59)]


class Stage(Settings):
    """It ends after `games` games or at `score`, whichever comes first. The last stage never ends."""

    opponent: Annotated[dict[PlayerSpec, Annotated[Real, Field(gt=0, le=1e9)]], Field(min_length=1, max_length=32)]
    games: GameCount | None = None
    score: Share | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_one_spec(cls, given: Any, validate: Any) -> Any:
        return validate({"opponent": given} if isinstance(given, str) else given)

    @field_validator("opponent", mode="before")
    @classmethod
    def _as_mix(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        if not isinstance(names, list | Mapping) or not all(isinstance(name, str) for name in names):
            raise InputError(f"expected a player, a list of players, or players with weights, not {shown(given)}.")
        if len({_spec(name) for name in names}) < len(names):
            raise InputError("a player is given twice. Give it once, with a weight.")
        return names if isinstance(names, Mapping) else dict.fromkeys(names, 1)


class Openings(Settings):
    """A `share` of the training games start with `min_plies` to `max_plies` random plies."""

    share: Share = 0.0
    min_plies: Plies = 1
    max_plies: Plies = 8

    @model_validator(mode="after")
    def _in_order(self) -> "Openings":
        if self.min_plies > self.max_plies:
            raise InputError(f"min_plies ({self.min_plies}) must not be above max_plies ({self.max_plies}).")
        return self


class Pool(Settings):
    size: Annotated[Whole, Field(ge=1, le=32)] = 4
    every: GameCount = 50_000


class Evaluation(Settings):
    every: GameCount = 50_000
    opponents: Annotated[list[PlayerSpec], BeforeValidator(_as_list), Field(min_length=1, max_length=12)] = Field(
        default_factory=lambda: ["random", "alphabeta:depth=4"]
    )
    games: Annotated[Whole, Field(ge=2, le=1_000_000)] = 400
    opening_plies: Plies = 4
    grade: bool = True

    @field_validator("opponents")
    @classmethod
    def _are_fixed(cls, opponents: list[str]) -> list[str]:
        if SELF in opponents or POOL in opponents or len(set(opponents)) < len(opponents):
            raise InputError("name each opponent once, and not self or pool: a yardstick must stay the same.")
        return opponents


class Checkpoints(Settings):
    every: GameCount | None = None  # by default, at each evaluation
    keep: Annotated[Whole, Field(ge=1, le=1000)] = 3


class Config(Settings):
    name: str = "run"
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    board: Annotated[str, BeforeValidator(lambda text: str(Board.parse(text)))] = "7x6"
    games: GameCount
    round_games: Annotated[Whole, Field(ge=1, le=65_536)] = 256
    learner: AnyLearnerSettings = Field(default="sequence", validate_default=True)
    start_from: str | None = None
    curriculum: Annotated[list[Stage], BeforeValidator(_as_list), Field(min_length=1, max_length=100)] = Field(
        default_factory=lambda: [Stage(opponent={"random": 1})]
    )
    openings: Openings = Openings()
    pool: Pool = Pool()
    evaluation: Evaluation = Evaluation()
    checkpoints: Checkpoints = Checkpoints()

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[^/\\\x00-\x1f]{1,100}", name) or not name.strip(". "):
            raise InputError(f"{shown(name)} can't name a folder. Use 1 to 100 characters and no slash, or give --out.")
        return name

    @field_validator("curriculum")
    @classmethod
    def _stages_end(cls, stages: list[Stage]) -> list[Stage]:
        for index, stage in enumerate(stages[:-1]):
            if stage.games is None and stage.score is None:
                raise InputError(f"stage {index} would never end, and others follow it. Give it games or a score.")
        return stages

    def opponents(self) -> list[str]:
        """Every spec that the run meets, in training or in evaluation."""
        named = [spec for stage in self.curriculum for spec in stage.opponent] + self.evaluation.opponents
        return list(dict.fromkeys(named))

    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def essentials(self) -> dict[str, Any]:
        """The values that must not change in the course of a run."""
        return self.model_dump(mode="json", exclude={"name", "games", "checkpoints"})


ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config


def recipes() -> dict[str, Path]:
    """The shipped recipes: inside the package in a wheel, and the checkout's own in an editable install."""
    package = Path(__file__).parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in a YAML file, a shipped recipe or a mapping, with `overrides` such as `{"learner.decay": 0.9}`."""
    if isinstance(source, Config | Mapping):
        origin, values = "The config", dict(source)
        if isinstance(source, Config):  # keep the learner's own class, which may not be registered
            values = source.values() | {"learner": source.learner}
    else:
        path = _find(os.fspath(source))
        origin = os.fspath(source)
        values = parse_yaml(read_text(path, MAX_BYTES), origin)
        if not isinstance(values, dict):
            raise InputError(f"{origin} is not a config. It needs lines of `key: value`, such as `games: 100_000`.")
        if "name" not in map(plain_key, values):
            values["name"] = path.stem
    for key, value in (overrides or {}).items():
        values = _with_value(_spelled_out(values), key.split("."), copy.deepcopy(value), key)
    values = {
        key: value for key, value in values.items() if value is not None or plain_key(key) not in _OPTIONAL_SECTIONS
    }
    return Config.read(values, origin + (f" with {', '.join(overrides)} changed" if overrides else ""))


def parse_overrides(items: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts from the command line, with each value read as YAML."""
    overrides = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            raise InputError(
                f"{shown(item)} is not a setting. Write KEY=VALUE, such as games=100_000 or learner.decay=0.9."
            )
        if plain_key(key) in overrides:
            raise InputError(f"{shown(key)} is set twice. Keep one.")
        overrides[plain_key(key)] = parse_yaml(value, f"The value of {key}")
    return overrides


def _find(name: str) -> Path:
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112 - these never raise
        return Path(name)
    if name.lower() in recipes():
        return recipes()[name.lower()]
    raise InputError(f"{shown(name, 200)} is neither a config file nor a recipe. {suggestion(name, recipes())}")


def _spelled_out(values: dict[str, Any]) -> dict[str, Any]:
    """The long forms of `learner` and `curriculum`, which an override can reach into."""
    keys = {plain_key(key): key for key in values}
    learner, curriculum = (keys.get(name, name) for name in ("learner", "curriculum"))
    stages = _as_list(values.get(curriculum, "random"))
    if isinstance(stages, list):
        values = values | {curriculum: [{"opponent": stage} if isinstance(stage, str) else stage for stage in stages]}
    return values | ({learner: {"kind": values[learner]}} if isinstance(values.get(learner), str) else {})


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
