"""What a finished proof has shown of an agent."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from c4agents.settings import SearchOptions, Settings
from c4env.game.games import SEATS
from c4env.player.declarations import declared


class Claim(Settings):
    """Playing with this `search` and to move after `start`, the agent gets at least `goal` against every defence."""

    start: Annotated[str, Field(pattern=r"^[1-9a-l]{0,64}$")]
    goal: Literal["win", "draw"]
    search: SearchOptions
    assumptions: list[str] = Field(default_factory=list)  # those of its proof
    code: dict[str, str] = Field(default_factory=dict)  # the user's, by which the agent played. Other code ends it

    def __str__(self) -> str:
        search = ",".join(f"{key}={value}" for key, value in self.search.items())
        assuming = ", if it has no hidden chance or memory" if self.assumptions else ""
        return in_words(self.start, self.goal) + (f", with {search}" if search else "") + assuming


def in_words(start: str, goal: str) -> str:
    after = f" after {start}" if start else ""
    return f"{'wins' if goal == 'win' else 'never loses'} as {SEATS[len(start) % 2]} player{after}"


def claims_of(player: object) -> list[Claim]:
    """The stored claims that hold for the player as it plays now."""
    found = declared(player, "claims")
    return [claim for claim in found if isinstance(claim, Claim)] if isinstance(found, list) else []


def with_claim(claims: Iterable[Claim], new: Claim) -> list[Claim]:
    """One claim for each start, in their order. A win is not given up for a draw."""
    by_start = {claim.start: claim for claim in claims}
    if new.goal == "win" or by_start.get(new.start, new).goal == "draw":
        by_start[new.start] = new
    return [by_start[start] for start in sorted(by_start)]
