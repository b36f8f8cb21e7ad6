"""Where a run stands. Each checkpoint stores this, and it holds no timings, so a resumed run has the same bytes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from c4agents.learner import DivergedError
from c4env.game.games import BOTH, SEATS, Games

SCORE_WINDOW = 2000  # the latest games of a stage, over which its `score` must be reached

Round = list[tuple[str, Games]]  # the games against each opponent


class Stretch(BaseModel):
    """The training games since the last log entry."""

    games: int = 0
    plies: int = 0
    rounds: int = 0
    results: dict[str, dict[str, list[int]]] = Field(default_factory=dict)  # opponent, seat: losses, draws, wins
    figures: dict[str, float] = Field(default_factory=dict)  # the learner's own, summed over the rounds

    def add(self, played: Round, figures: Mapping[str, float]) -> None:
        for name, value in figures.items():
            if not math.isfinite(value):
                raise DivergedError(f"the learner's {name} is {value}")
            self.figures[name] = self.figures.get(name, 0) + float(value)
        for opponent, games in played:
            self.games += len(games)
            self.plies += int(np.count_nonzero(games.moves >= 0))
            counts = np.bincount(3 * (games.seats % BOTH) + games.results() + 1, minlength=6).reshape(2, 3).tolist()
            for seat, new in zip(SEATS, counts, strict=True):
                if any(new):
                    old = self.results.setdefault(opponent, {}).get(seat, [0, 0, 0])
                    self.results[opponent][seat] = [a + b for a, b in zip(old, new, strict=True)]
        self.rounds += 1

    def summary(self) -> dict[str, Any]:
        outcomes = ("losses", "draws", "wins")
        return {
            "played": self.games,
            "game_length": self.plies / self.games,
            "results": {
                opponent: {seat: dict(zip(outcomes, counts, strict=True)) for seat, counts in seats.items()}
                for opponent, seats in self.results.items()
            },
            "learner": self.means(),
        }

    def means(self) -> dict[str, float]:
        return {name: total / self.rounds for name, total in self.figures.items()}


class Progress(BaseModel):
    """Only the trainer changes it."""

    games: int = 0
    examples: int = 0
    moves: int = 0  # the learner's own
    rounds: int = 0  # of games
    stage: int = 0
    stage_games: int = 0
    data_rounds: int = 0  # in this stage
    recent: list[tuple[int, float]] = Field(default_factory=list)  # the games and points of the stage's latest rounds
    stretch: Stretch = Field(default_factory=Stretch)
    evaluation_due: bool = True
    cut_short: bool = False  # the budget ended inside the last round, so a longer run goes on from the one before

    def add_round(self, games: Games, cut_short: bool) -> None:
        self.games += len(games)
        self.moves += games.own_moves()
        self.stage_games += len(games)
        self.rounds += 1
        self.cut_short = cut_short

    def close_stretch(self) -> Stretch:
        closed, self.stretch = self.stretch, Stretch()
        return closed

    def next_stage(self) -> None:
        self.stage, self.stage_games, self.data_rounds, self.recent = self.stage + 1, 0, 0, []

    def note_score(self, games: Games) -> float | None:
        """Add a round, and return the score over the window once the stage has filled it."""
        self.recent.append((len(games), points(games)))
        total = sum(count for count, _ in self.recent)
        while total - self.recent[0][0] >= SCORE_WINDOW:
            total -= self.recent.pop(0)[0]
        return sum(won for _, won in self.recent) / total if total >= SCORE_WINDOW else None


def points(games: Games) -> float:
    """One for a win, and a half for a draw."""
    return float(games.results().sum() + len(games)) / 2
