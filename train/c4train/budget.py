"""When a run ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Budget:
    """A run ends at the first of these limits that it reaches. None is no limit."""

    games: int | None = None
    minutes: float | None = None
    score: float | None = None
    steps: int | None = None  # the agent's own moves
    data: bool = False  # the last stage learns from a file, and the run ends with it

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Budget":
        """From a config's values. A data stage plays no games, so `games` counts only those of the others."""
        has_data = [isinstance(stage, Mapping) and "data" in stage for stage in config.get("curriculum") or ["random"]]
        return cls(None if all(has_data) else config.get("games"), **config.get("stop", {}), data=has_data[-1])

    def spent(self, so_far: Mapping[str, Any]) -> float:
        """The share that a record's `games`, `moves` and `seconds` use up, from 0 to 1. A score has no such share."""
        limits = {"games": self.games, "moves": self.steps, "seconds": self.minutes and 60 * self.minutes}
        return min(1.0, max((so_far.get(key, 0) / limit for key, limit in limits.items() if limit), default=0.0))

    def reached(self, evaluation: Mapping[str, Any]) -> str | None:
        """Which limit an evaluation's record has reached, by its key in the config."""
        if self.score is not None and evaluation["score"] >= self.score:
            return "stop.score"
        if evaluation.get("data") == "finished":
            return "curriculum"
        if self.games is not None and evaluation["games"] >= self.games and evaluation.get("data") != "under way":
            return "games"
        if self.steps is not None and evaluation.get("moves", 0) >= self.steps:
            return "stop.steps"
        return "stop.minutes" if self.spent({"seconds": evaluation["seconds"]}) == 1 else None

    def __str__(self) -> str:
        limits = [f"{self.games:,} games"] if self.games is not None else []
        limits += [f"{self.steps:,} steps"] if self.steps else []
        limits += [f"{self.minutes:g} min"] if self.minutes else []
        limits += [] if self.score is None else [f"a score of {self.score:g}"]
        return " or ".join([*limits, *["the data's end"] * self.data])
