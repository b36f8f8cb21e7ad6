"""Players that stand around another one, and have those of its optional members that are still true."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from c4env.game.positions import Positions
from c4env.player import Player, RandomPlayer, chosen_columns
from c4env.player.declarations import Guarantees, declared, guarantees_of
from c4env.runtime.kernels import Array

# Every optional member is in one of these. The first are true however a wrapper plays.
DESCRIBING = ("board", "scores", "details", "score_scale", "ordering_values", "warm_start")
PLAYING = ("name", "sampled_scores", "choices", "choose_with_notes", "think", "note_size")
VOUCHING = ("guarantees", "claims", "portable")


class Wrapper:
    """It has each of the `forwarded` members of `player` that its own class doesn't define."""

    forwarded: ClassVar[tuple[str, ...]] = DESCRIBING

    def __init__(self, player: Player) -> None:
        self._player: Player
        vars(self)["_player"] = player
        self._forward()

    def _forward(self) -> None:
        """They become attributes, since a `Protocol` looks for its members without calling `__getattr__`."""
        for name in self.forwarded:
            look_up: Callable[[object, str], Any] = declared if name in VOUCHING else _optional
            if not hasattr(type(self), name) and (member := look_up(self._player, name)) is not None:
                vars(self)[name] = self._passed_on(name, member)

    def _passed_on(self, name: str, member: Any) -> Any:
        return member


class Transparent(Wrapper):
    """Is `player` in every way, and has the `facts` as further members."""

    forwarded = (*DESCRIBING, *PLAYING, *VOUCHING)

    def __init__(self, player: Player, **facts: object) -> None:
        super().__init__(player)
        vars(self).update(facts)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_player"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._player, name, value)
        self._forward()

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self._player.choose(positions, rng)


class Noisy(Wrapper):
    """Plays a random column a share of the time, and otherwise as `player` does."""

    def __init__(self, player: Player, noise: float) -> None:
        super().__init__(player)
        self.noise = noise

    @property
    def guarantees(self) -> Guarantees:
        return guarantees_of(self._player) & Guarantees(no_memory=True)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        columns = RandomPlayer(positions.board).choose(positions, rng)
        careful = np.flatnonzero(rng.random(len(positions)) >= self.noise)
        if len(careful):
            columns[careful] = chosen_columns(self._player, positions[careful], rng)
        return columns


def with_facts(player: Player, **facts: object) -> Player:
    """The player with further members. It stays the same object unless it has no room for them, as with `__slots__`."""
    if not hasattr(player, "__dict__"):
        return Transparent(player, **facts) if facts else player
    vars(player).update(facts)
    return player


def _optional(player: object, name: str) -> Any:
    return getattr(player, name, None)
