"""What a player may say about itself. Features read these, and never ask which class a player is."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import inf
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Guarantees:
    """A player's member `guarantees`: what is true of it in every position. A proof relies on these."""

    no_chance: bool = False  # it plays one of its `choices`; if it lists none, it uses no chance at all
    no_memory: bool = False  # its moves depend neither on what it was asked before nor on the rest of the batch
    symmetric: bool = False  # where a position differs from its mirror image, their moves are mirror images too
    takes_wins: bool = False  # where it can win at once, it does

    def __and__(self, other: "Guarantees") -> "Guarantees":
        """Those that both give."""
        return Guarantees(**dict.fromkeys(set(self.names()) & set(other.names()), True))

    def names(self) -> list[str]:
        return [each.name for each in fields(self) if getattr(self, each.name)]


REPEATABLE = Guarantees(no_chance=True, no_memory=True)


@dataclass(frozen=True)
class Scale:
    """A player's member `score_scale`: what its scores mean."""

    meaning: str  # completes the sentence "A score is ..."
    ends: tuple[float, float] | None = None  # without them, the page's bars fit the scores at hand
    certain: float = inf  # a score further from 0 is a win or a loss that the player has seen
    words: Mapping[float, str] = field(default_factory=dict)  # for such scores that mean something else


@dataclass(eq=False)
class Meter:
    """The member `meter` of a player whose every move is a request: what it has used since a command began."""

    file: str | None  # where it keeps its replies
    counts: Counter[str] = field(default_factory=Counter)  # of replies, tokens and each kind of fault
    samples: Counter[tuple[str, int]] = field(default_factory=Counter)  # of each prompt with each seed

    def start(self) -> None:
        self.counts, self.samples = Counter(), Counter()


def meter_of(player: object) -> Meter | None:
    found = getattr(player, "meter", None)
    return found if isinstance(found, Meter) else None


def guarantees_of(player: object) -> Guarantees:
    found = declared(player, "guarantees")
    return found if isinstance(found, Guarantees) else Guarantees()


def scale_of(player: object) -> Scale:
    found = getattr(player, "score_scale", None)
    return found if isinstance(found, Scale) else Scale("a number of its own, and higher is better.")


def declared(player: object, name: str) -> Any:
    """A member that vouches for the player's moves, or None.

    It vouches only for the `choose` that it was written for. So it doesn't count if it comes from `__getattr__`, or
    from a base class whose `choose` has been replaced.
    """
    for owner in (player, *type(player).__mro__):
        members = getattr(owner, "__dict__", ())
        if name in members:
            return getattr(player, name, None)
        if "choose" in members:
            break
    return None
