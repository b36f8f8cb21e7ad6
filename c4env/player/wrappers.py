"""Players that stand around another one, and have those of its optional members that are still true."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from c4env.errors import Unanswered
from c4env.game.positions import Positions
from c4env.player import Player, RandomPlayer, chosen_columns, fresh_copy, has_memory, is_hosted
from c4env.player.declarations import Guarantees, declared, guarantees_of
from c4env.runtime.kernels import Array

# Every optional member is in one of these. The first are true however a wrapper plays.
DESCRIBING = (
    "board",
    "scores",
    "details",
    "expected_results",
    "score_scale",
    "ordering_values",
    "source",
    "values",
    "is_hosted",
    "workplace",
    "meter",
)
PLAYING = ("name", "sampled_scores", "choices", "choose_with_notes")
VOUCHING = ("guarantees", "claims", "portable")
# Those of them that ask a player something. Each takes positions first.
ASKING = ("scores", "sampled_scores", "details", "expected_results", "choices", "choose_with_notes")


class Wrapper:
    """It has each of the `forwarded` members of `player` that its own class doesn't define, and its memory."""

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

    @property
    def new_game(self) -> Callable[[], Player]:
        if not has_memory(self._player):
            raise AttributeError("new_game")
        return self._new_game

    def _new_game(self) -> Player:
        """The same wrapper round a fresh copy."""
        twin: Any = object.__new__(type(self))
        vars(twin).update(vars(self), _player=fresh_copy(self._player))
        twin._forward()
        return twin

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
        try:
            if len(careful):
                columns[careful] = chosen_columns(self._player, positions[careful], rng)
        except Unanswered as some:
            columns[careful] = some.columns
            raise Unanswered(some, columns, {int(careful[row]): each for row, each in some.faults.items()}) from None
        return columns


class Forgetful(Wrapper):
    """Gives each position to a fresh copy of a player with memory."""

    forwarded = Transparent.forwarded
    new_game: Any = None

    def _passed_on(self, name: str, member: Any) -> Any:
        return partial(self._ask, name) if name in ASKING else member

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self._ask("choose", positions, rng)

    def _ask(self, name: str, positions: Positions, *others: object) -> Any:
        rows = [positions[row] for row in range(len(positions))] or [positions]
        return _joined([getattr(fresh_copy(self._player), name)(row, *others) for row in rows])


def _joined(answers: list[Any]) -> Any:
    if isinstance(answers[0], Mapping):
        return {name: _joined([answer[name] for answer in answers]) for name in answers[0]}
    if isinstance(answers[0], tuple):
        return tuple(_joined(list(parts)) for parts in zip(*answers, strict=True))
    return np.concatenate(answers)


def for_lone_positions(player: Player) -> Player:
    """The player to ask about positions that are part of no game."""
    return Forgetful(player) if has_memory(player) and not is_hosted(player) else player


def with_facts(player: Player, **facts: object) -> Player:
    """The player with further members. It stays the same object unless it has no room for them, or uses their names."""
    if not hasattr(player, "__dict__") or vars(player).keys() & facts.keys():
        return Transparent(player, **facts) if facts else player
    vars(player).update(facts)
    return player


def _optional(player: object, name: str) -> Any:
    return getattr(player, name, None)
