"""A new learner has five methods. This one learns nothing but which columns tend to win."""

from dataclasses import dataclass

import numpy as np

from c4env import Games, Positions
from c4train import plot, train


@dataclass(frozen=True)
class Preferences:
    worth: np.ndarray  # of each column
    whim: float

    def choose(self, positions: Positions, rng: np.random.Generator) -> np.ndarray:
        masks = positions.masks()
        return np.where(masks, self.worth + self.whim * rng.random(masks.shape), -np.inf).argmax(axis=1)


class ColumnLearner:
    def __init__(self) -> None:
        self.worth = np.zeros(7)

    def explorer(self) -> Preferences:
        return Preferences(self.worth, whim=1.0)

    def player(self) -> Preferences:
        return Preferences(self.worth.copy(), whim=1e-9)

    def learn(self, games: Games) -> dict[str, float]:
        own = (np.arange(games.board.cells) % 2 == games.seats[:, None]) & (games.moves >= 0)
        credit = (games.results() - games.results().mean())[:, None] * own
        self.worth += np.bincount(games.moves[own], credit[own], minlength=7) / len(games)
        return {"favourite_column": float(self.worth.argmax() + 1)}

    def state(self) -> dict[str, np.ndarray]:
        return {"worth": self.worth}

    def load_state(self, state: dict[str, np.ndarray]) -> None:
        self.worth = state["worth"].copy()


config = {"name": "columns", "games": 10_000, "evaluation": {"every": 1000, "opponents": ["random"]}}
run = train(config, learner=ColumnLearner())
first, *_, last = (record["matches"][0]["both"]["win_rate"] for record in run.records("evaluation"))
print(f"Wins against random: {first:.0%} untrained, {last:.0%} trained. Curves: {plot(run)}")
