"""A run's config: its keys, their defaults and their limits."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from c4agents.learners.neural.settings import NeuralSettings
from c4agents.learners.ntuple.learner import NTupleSettings
from c4agents.settings import MAX_GAMES, GameCount, Real, Settings, Share, Whole, lower_case, plain_key
from c4agents.stored.checkpoint import AnyLearnerSettings
from c4env.errors import MAX_SEED, InputError, shown
from c4env.game.board import MAX_CELLS, Board
from c4env.player.specs import Spec
from c4train.budget import Budget

SELF, POOL = "self", "pool"
SECTIONS = ("learner", "stop", "openings", "pool", "evaluation", "checkpoints")

Generalising = NTupleSettings | NeuralSettings  # the learners that have a schedule, and need varied positions


def _spec(text: str) -> str:
    if text.strip().lower() in (SELF, POOL):
        return text.strip().lower()
    spec = Spec.parse(text)
    if spec.runs_code:
        raise InputError(
            f"{shown(text)} would import code or call a server, which a config never does. Register the player in "
            "a module for --import, or from Python pass train(players=...)."
        )
    return str(spec)


def _file(text: str) -> str:
    if text.strip() in ("", "-") or "\0" in text:
        raise InputError(f"expected the name of a file, not {shown(text)}.")
    return text.strip()


def as_list(value: object) -> object:
    return [value] if isinstance(value, str | Mapping) else value


PlayerSpec = Annotated[str, AfterValidator(_spec)]
Plies = Annotated[Whole, Field(ge=0, lt=MAX_CELLS)]


class Stage(Settings):
    """It ends after `games` games or at `score`, whichever comes first. As the last stage it never ends."""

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


class DataStage(Settings):
    """It ends after `epochs` passes over a file of solved positions or of games."""

    data: Annotated[str, AfterValidator(_file)]
    epochs: Annotated[Whole, Field(ge=1, le=1_000_000)] = 1
    held_out: Annotated[Real, Field(ge=0, le=0.5)] = 0.05
    zero_based: bool = False
    format: str | None = None


def _stage(given: Any) -> Stage | DataStage:
    keys = set(map(plain_key, given)) if isinstance(given, Mapping) else set()
    if {"data", "opponent"} <= keys:
        raise InputError("a stage has either data or an opponent. Write two stages, each after a dash.")
    has_data = isinstance(given, DataStage) or ("opponent" not in keys and keys & {"data", "epochs"})
    return (DataStage if has_data else Stage).model_validate(given)


AnyStage = Annotated[Stage | DataStage, BeforeValidator(_stage)]


class OpeningsSection(Settings):
    """A `share` of the training games start with `min_plies` to `max_plies` random plies."""

    share: Share = 0.0
    min_plies: Plies = 1
    max_plies: Plies = 8

    @model_validator(mode="after")
    def _in_order(self) -> "OpeningsSection":
        if self.min_plies > self.max_plies:
            raise InputError(f"min_plies ({self.min_plies}) must not be above max_plies ({self.max_plies}).")
        return self


class PoolSection(Settings):
    size: Annotated[Whole, Field(ge=1, le=32)] = 4
    every: GameCount = 50_000
    sampling: Annotated[Literal["uniform", "hardest"], BeforeValidator(lower_case)] = "uniform"


class EvaluationSection(Settings):
    every: GameCount = 50_000
    opponents: Annotated[list[PlayerSpec], BeforeValidator(as_list), Field(min_length=1, max_length=12)] = Field(
        default_factory=lambda: ["random", "alphabeta:depth=4"]
    )
    games: Annotated[Whole, Field(ge=2, le=1_000_000)] = 400
    opening_plies: Plies = 4
    # Which games make the score. From the empty board, most agents repeat a few games, so those say little.
    score_from: Annotated[Literal["openings", "empty_board", "both"], BeforeValidator(plain_key)] = "openings"
    grade: Annotated[bool | Annotated[str, AfterValidator(_file)], Field(union_mode="left_to_right")] = True

    @field_validator("opponents")
    @classmethod
    def _are_fixed(cls, opponents: list[str]) -> list[str]:
        if SELF in opponents or POOL in opponents or len(set(opponents)) < len(opponents):
            raise InputError("name each opponent once, and not self or pool: a yardstick must stay the same.")
        return opponents


class CheckpointsSection(Settings):
    every: GameCount | None = None  # by default, at each evaluation
    keep: Annotated[Whole, Field(ge=1, le=1000)] = 3  # the latest, beside the newest
    spread: Annotated[Whole, Field(ge=0, le=1000)] = 8  # older ones, at even distances, which only play


class StopSection(Settings):
    """A run ends at the first of these, or of `games`, that it reaches."""

    minutes: Annotated[Real, Field(gt=0, le=10**7)] | None = None
    score: Share | None = None  # an evaluation's
    steps: GameCount | None = None  # the agent's own moves


class Config(Settings):
    resolved_keys = ("base",)

    name: str = "run"
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    board: Annotated[str, BeforeValidator(lambda text: str(Board.parse(text)))] = "7x6"
    games: Annotated[Whole, Field(ge=0, le=MAX_GAMES)] | None = None
    stop: StopSection = StopSection()
    round_games: Annotated[Whole, Field(ge=1, le=65_536)] = 256
    first_round_games: Annotated[Whole, Field(ge=1, le=65_536)] | None = None  # from which rounds grow to round_games
    learner: AnyLearnerSettings = Field(default="sequence", validate_default=True)
    start_from: str | None = None
    curriculum: Annotated[list[AnyStage], BeforeValidator(as_list), Field(min_length=1, max_length=100)] = Field(
        default_factory=lambda: [_stage("random")]
    )
    openings: OpeningsSection = Field(default_factory=dict, validate_default=True)
    pool: PoolSection = PoolSection()
    evaluation: EvaluationSection = EvaluationSection()
    checkpoints: CheckpointsSection = CheckpointsSection()

    @field_validator("name", mode="before")
    @classmethod
    def _is_text(cls, name: object) -> object:
        if not isinstance(name, str | None):
            raise InputError(f"YAML doesn't read this name as text, but as {name}. Put it in quotes.")
        return name

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[^/\\\x00-\x1f]{1,100}", name) or not name.strip(". "):
            raise InputError(f"{shown(name)} can't name a folder. Use 1 to 100 characters and no slash, or give --out.")
        return name

    @field_validator("curriculum")
    @classmethod
    def _stages_end(cls, stages: list[AnyStage]) -> list[AnyStage]:
        for index, stage in enumerate(stages[:-1]):
            if isinstance(stage, Stage) and stage.games is None and stage.score is None:
                raise InputError(f"stage {index} would never end, and others follow it. Give it games or a score.")
        return stages

    @field_validator("openings", mode="before")
    @classmethod
    def _suit_the_learner(cls, given: Any, info: ValidationInfo) -> Any:
        """A learner that generalises plays badly in positions unlike those that it has met, so it gets varied ones."""
        if not (
            isinstance(info.data.get("learner"), Generalising) and isinstance(given, Mapping) and "board" in info.data
        ):
            return given
        board, given = Board.parse(info.data["board"]), OpeningsSection.by_plain_keys(given)
        longest = min(20 if board.connect > 3 else 4, board.cells // 2)  # that random games often survive
        return {"share": 0.95, "max_plies": longest} | given

    @model_validator(mode="after")
    def _ends(self) -> "Config":
        if self.budget() == Budget():
            raise InputError(
                "games: this key is required, unless the run ends by stop.minutes, stop.steps or stop.score."
            )
        return self

    def budget(self) -> Budget:
        return Budget.of(self.model_dump(include={"games", "stop", "curriculum"}))

    def playing_stages(self) -> list[Stage]:
        return [stage for stage in self.curriculum if isinstance(stage, Stage)]

    def files(self) -> list[str]:
        """The files of positions or games that it names."""
        data = [stage.data for stage in self.curriculum if isinstance(stage, DataStage)]
        return [*data, self.evaluation.grade] if isinstance(self.evaluation.grade, str) else data

    def opponents(self) -> list[str]:
        """Every spec that the run meets, in training or in evaluation."""
        named = [spec for stage in self.playing_stages() for spec in stage.opponent] + self.evaluation.opponents
        return list(dict.fromkeys(named))

    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def essentials(self) -> dict[str, Any]:
        """The values that must not change in the course of a run."""
        free: dict[str, Any] = dict.fromkeys(("name", "games", "stop", "checkpoints"), True)
        return self.model_dump(mode="json", exclude=free | {"learner": set(self.learner.machine_settings)})

    def differences(self, other: "Config") -> list[str]:
        """The keys in which the essentials differ."""
        theirs = other.essentials()
        return [key for key, value in self.essentials().items() if value != theirs[key]]
