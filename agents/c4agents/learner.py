"""The `Learner` protocol, and the settings from which a config builds one."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from c4agents.settings import Settings, plain_key
from c4env.board import Board
from c4env.errors import InputError, one_of
from c4env.games import Games
from c4env.kernels import Array
from c4env.player import Player
from c4env.specs import registered

TRAINING = "training/"
UNREGISTERED = "custom"


class DivergedError(ArithmeticError):
    """Training has produced numbers that are not finite."""


@runtime_checkable
class Learner(Protocol):
    """Learns from recorded games. It does no I/O, and only `learn` and `load_state` change it.

    One whose player can search also has `searcher(depth) -> Player`.
    """

    def explorer(self) -> Player:
        """Who plays the next round of training games."""
        ...

    def player(self) -> Player:
        """Its best play as of now, which later learning doesn't change."""
        ...

    def learn(self, games: Games) -> Mapping[str, float]:
        """Learn from one round, and return figures to log."""
        ...

    def state(self) -> Mapping[str, Array]:
        """All that it has learned. Names that start with `training/` are for what only training needs."""
        ...

    def load_state(self, state: Mapping[str, Array]) -> None:
        """Take over `state`. If the `training/` arrays are absent, training starts afresh from the rest."""
        ...


class LearnerSettings(Settings):
    """A config's `learner` section. A subclass is registered under its `kind` in the group `c4env.learners`."""

    kind: str = UNREGISTERED

    def build(self, board: Board, seed: int) -> Learner:
        raise InputError(
            "This agent's learner was passed in from Python, so it can't be built by name. Pass it in again, "
            "or register its settings class in the entry-point group c4env.learners."
        )

    def fixed_threads(self) -> int | None:
        """The number of threads, if the result depends on it."""
        return None


def learner_settings(given: Any) -> LearnerSettings:
    """The settings for a kind's name, or for a mapping with a `kind` (by default `sequence`)."""
    if isinstance(given, LearnerSettings):
        return given
    values = dict(given) if isinstance(given, Mapping) else {"kind": given}
    key = next((key for key in values if plain_key(key) == "kind"), "kind")
    if values.get(key) == UNREGISTERED:
        return LearnerSettings.model_validate(values)
    values[key] = one_of("kind", values.get(key, "sequence"), registered("c4env.learners"))
    return registered("c4env.learners")[values[key]].load().model_validate(values)


def for_play(state: Mapping[str, Array]) -> dict[str, Array]:
    """A copy of `state` without what only training needs."""
    return {name: array.copy() for name, array in state.items() if not name.startswith(TRAINING)}


def annealed(games: int, anneal_games: int) -> float:
    """A step's scale after `games` games: it falls in a line from 1, and stays at 0.01 so a longer run still learns."""
    return max(0.01, 1 - games / anneal_games)
