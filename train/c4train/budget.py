"""When a run ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Budget:
    """A run ends at the first of these limits that it reaches. None is no limit."""

    games: int | None = None
    minutes: float | None = None
    score: float | None = None
    data: bool = False  # the last stage learns from a file, and the run ends with it

    @classmethod
    def of(cls, games: int | None, minutes: float | None, score: float | None, has_data: Sequence[bool]) -> "Budget":
        """`has_data` is for each stage. A data stage plays no games, so `games` counts only those of the others."""
        return cls(None if all(has_data) else games, minutes, score, has_data[-1])

    def spent(self, games: int, seconds: float) -> float:
        """The share that is used up, from 0 to 1. Nobody knows how far away a score is."""
        by_games = games / self.games if self.games else 0.0
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_games, by_time))

    def expected_games(self, games: int, seconds: float) -> int | None:
        """How many games the run will have played in the end, at its pace so far."""
        spent = self.spent(games, seconds)
        return round(games / spent) if games and spent else self.games

    def reached(self, evaluation: Mapping[str, Any]) -> str | None:
        """Which limit an evaluation's record has reached, by its key in the config."""
        if self.score is not None and evaluation["score"] >= self.score:
            return "stop.score"
        if evaluation.get("data") == "finished":
            return "curriculum"
        if self.games is not None and evaluation["games"] >= self.games and evaluation.get("data") != "under way":
            return "games"
        return "stop.minutes" if self.spent(0, evaluation["seconds"]) == 1 else None

    def __str__(self) -> str:
        limits = [f"{self.games:,} games"] if self.games is not None else []
        limits += [f"{self.minutes:g} min"] if self.minutes else []
        limits += [] if self.score is None else [f"a score of {self.score:g}"]
        return " or ".join([*limits, *["the data's end"] * self.data])
