"""The `Learner` protocol with its optional parts, and the settings from which a config builds one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from c4agents.examples import Examples
from c4agents.settings import SearchOptions, Settings, lower_case, plain_key
from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import Player
from c4env.player.searches import searching
from c4env.registry import Registry
from c4env.runtime.kernels import Array

TRAINING = "training/"
UNREGISTERED = "custom"
LEARNERS = Registry("learner", "c4env.learners", reserved=(UNREGISTERED,))

State = Mapping[str, Array]


class DivergedError(ArithmeticError):
    """Training has produced numbers that are not finite."""


@runtime_checkable
class Learner(Protocol):
    """Learns from recorded games. It does no I/O, and only `learn` and `load_state` change what it knows."""

    def explorer(self) -> Player:
        """Who plays the next round of training games."""
        ...

    def player(self) -> Player:
        """Its best play as of now, which later learning doesn't change."""
        ...

    def learn(self, games: Games) -> Mapping[str, float]:
        """Learn from one round, and return figures to log."""
        ...

    def state(self) -> State:
        """All that it has learned. Names that start with `training/` are for what only training needs."""
        ...

    def load_state(self, state: State) -> None:
        """Take over `state`. If the `training/` arrays are absent, training starts afresh from the rest."""
        ...


@runtime_checkable
class Searching(Protocol):
    """A learner with a search of its own for the option `depth`."""

    def searcher(self, depth: int) -> Player:
        """Like `player`, but it looks `depth` plies ahead."""
        ...


@runtime_checkable
class Paced(Protocol):
    """A learner with a schedule that follows its run's budget, be that in games or in time."""

    def follow_budget(self, spent: float) -> None:
        """Called before each round with the share of the budget that is used up, from 0 to 1."""
        ...


@runtime_checkable
class OpeningChooser(Protocol):
    """A learner that has a say in where its training games start."""

    def choose_openings(self, count: int, draw: Callable[[int], Array], rng: np.random.Generator) -> Array:
        """`count` rows of what `draw` gives. `draw(n)` is n of the config's openings, as moves padded with -1."""
        ...


@runtime_checkable
class Studying(Protocol):
    """A learner that can take a curriculum's `data` stage. Both return figures to log, such as a loss."""

    def learn_from(self, examples: Examples, rng: np.random.Generator) -> Mapping[str, float]:
        """Learn from one round of examples, which come shuffled."""
        ...

    def loss_on(self, examples: Examples) -> Mapping[str, float]:
        """The same figures for the held-out examples, from which it learns nothing."""
        ...


class LearnerSettings(Settings):
    """A config's `learner` section. Subclass it, give it fields and `build`, and name it with `register_learner`."""

    kind: str = UNREGISTERED

    # The fields that say where it runs and not what it learns, which may change when a run is resumed.
    machine_settings: ClassVar[frozenset[str]] = frozenset()

    def build(self, board: Board, seed: int) -> Learner:
        """The learner before its first game."""
        if self.kind != UNREGISTERED:
            raise InputError(f"The settings of the learner '{self.kind}' need a method build(board, seed).")
        raise InputError(
            "This agent's learner was passed in from Python, so it can't be built by name. Pass it in again, "
            "or register its settings class with c4agents.register_learner."
        )

    def build_player(self, board: Board, seed: int, state: State | None, depth: int | None = None) -> Player:
        """The player of a stored `state`, or with None the untrained one. Further parameters are a spec's options.

        This goes by way of a whole learner. Override it to do without one, or to offer other options.
        """
        learner = self.build(board, seed)
        if state is not None:
            restore(learner, state)
        if depth is None:
            return learner.player()
        return (
            learner.searcher(depth)
            if isinstance(learner, Searching)
            else searching(learner.player(), "depth", depth=depth)
        )

    def default_search(self) -> SearchOptions:
        """The options that mean the same as giving none."""
        return {}

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """The keys that were given and can have no effect, each with the rest of "It has no effect ..."."""
        return iter(())

    def on_any_machine(self) -> Self:
        """These settings, with the `machine_settings` at their defaults."""
        return self.model_copy(update={name: type(self).model_fields[name].default for name in self.machine_settings})

    def fixed_threads(self) -> int | None:
        """The number of threads, if the result depends on it."""
        return None


SettingsClass = TypeVar("SettingsClass", bound=type[LearnerSettings])


def register_learner(kind: str) -> Callable[[SettingsClass], SettingsClass]:
    """A decorator that lets configs and checkpoints name a subclass of `LearnerSettings` as their `kind`."""
    register = LEARNERS.decorator(kind)

    def checked(settings: SettingsClass) -> SettingsClass:
        if not (isinstance(settings, type) and issubclass(settings, LearnerSettings)):
            raise InputError(
                f"register_learner takes a subclass of c4agents.LearnerSettings, and {shown(settings)} is not one. "
                "Its method build(board, seed) gives the learner."
            )
        _default_kind(settings, kind.lower())
        return register(settings)

    return checked


def _default_kind(settings: type[LearnerSettings], kind: str) -> None:
    """Settings that are made in Python then know their name, as those from a config do."""
    settings.model_fields["kind"].default = kind
    settings.model_rebuild(force=True)


def learner_settings(given: Any) -> LearnerSettings:
    """The settings for a kind's name, or for a mapping with a `kind` (by default `sequence`)."""
    if isinstance(given, LearnerSettings):
        return given
    values = dict(given) if isinstance(given, Mapping) else {"kind": given}
    key = next((key for key in values if plain_key(key) == "kind"), "kind")
    if values.get(key) == UNREGISTERED:
        return LearnerSettings.model_validate(values)
    values[key] = str(lower_case(values.get(key, "sequence")))
    return LEARNERS.find(values[key]).model_validate(values)


def for_play(state: State) -> dict[str, Array]:
    """A copy of `state` without what only training needs."""
    return {name: array.copy() for name, array in state.items() if not name.startswith(TRAINING)}


def restore(learner: Learner, state: State) -> None:
    with reading_state():
        learner.load_state(state)


@contextmanager
def reading_state() -> Iterator[None]:
    """For code that takes in a checkpoint's arrays, which may not be those that it expects."""
    try:
        yield
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"the checkpoint's arrays don't fit the learner's settings ({error}).") from error
