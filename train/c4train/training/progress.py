"""Where a run stands. Each checkpoint stores this, and it holds no timings, so a resumed run has the same bytes."""

import numpy as np
from pydantic import BaseModel, Field

from c4env.games import BOTH, SEATS, Games

SCORE_WINDOW = 2000  # the latest games of a stage, over which its `score` must be reached


class Stretch(BaseModel):
    """The training games since the last log entry."""

    games: int = 0
    plies: int = 0
    rounds: int = 0
    results: dict[str, dict[str, list[int]]] = Field(default_factory=dict)  # opponent, seat: losses, draws, wins
    figures: dict[str, float] = Field(default_factory=dict)  # the learner's own, summed over the rounds

    def add(self, opponent: str, games: Games) -> None:
        self.games += len(games)
        self.plies += int(np.count_nonzero(games.moves >= 0))
        counts = np.bincount(3 * (games.seats % BOTH) + games.results() + 1, minlength=6).reshape(2, 3).tolist()
        for seat, new in zip(SEATS, counts, strict=True):
            if any(new):
                old = self.results.setdefault(opponent, {}).get(seat, [0, 0, 0])
                self.results[opponent][seat] = [a + b for a, b in zip(old, new, strict=True)]


class Progress(BaseModel):
    games: int = 0
    rounds: int = 0
    stage: int = 0
    stage_games: int = 0
    recent: list[tuple[int, float]] = Field(default_factory=list)  # the games and points of the stage's latest rounds
    stretch: Stretch = Field(default_factory=Stretch)
    evaluation_due: bool = True
    records: int = 0  # the lines of metrics.jsonl that lead up to here
    cut_short: bool = False  # the budget ended inside the last round, so a longer run goes on from the one before

    def note_score(self, games: Games) -> float | None:
        """Add a round, and return the score over the window once the stage has filled it."""
        self.recent.append((len(games), float(games.results().sum() + len(games)) / 2))
        total = sum(count for count, _ in self.recent)
        while total - self.recent[0][0] >= SCORE_WINDOW:
            total -= self.recent.pop(0)[0]
        return sum(points for _, points in self.recent) / total if total >= SCORE_WINDOW else None
