"""How a learner's step shrinks as its run goes on."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import GetPydanticSchema, PlainSerializer, WrapValidator

from c4agents.settings import GameCount, lower_case
from c4env.errors import InputError, shown

AUTO = "auto"
FLOOR = 0.01  # above zero, so that a longer run still learns


def _auto_or_games(value: Any, as_games: Callable[[Any], int]) -> Any:
    if lower_case(value) == AUTO:
        return AUTO
    if isinstance(value, str) and value.isalpha():
        raise InputError(f"expected a number of games or auto, not {shown(value)}.")
    return as_games(value)


AnnealGames = Annotated[
    int | Literal["auto"],
    GetPydanticSchema(lambda _, schema_of: schema_of(GameCount)),
    WrapValidator(_auto_or_games),
    PlainSerializer(lambda value: value),
]


class Schedule:
    """A scale that falls in a line from 1 to `FLOOR`: over `anneal_games` games or, with `auto`, over the budget."""

    def __init__(self, anneal_games: AnnealGames) -> None:
        self._anneal_games = anneal_games
        self.games = 0  # learned from so far
        self.spent = 0.0  # the share of the run's budget that is used up

    def scale_for_data(self) -> float:
        """A data stage has a schedule of its own, and `spent` is then the share of that stage."""
        return max(FLOOR, 1 - self.spent)

    def scale(self) -> float:
        return max(FLOOR, 1 - (self.spent if self._anneal_games == "auto" else self.games / self._anneal_games))
