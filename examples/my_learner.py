"""A learner of your own: Q-learning with one weight for each feature and column. From this folder:

c4 train my_learner.yaml --import my_learner
c4 eval runs/my_learner --import my_learner
"""

from dataclasses import dataclass

import numpy as np

import c4agents


def features(positions):
    planes = c4agents.feature_planes(positions)
    return planes.reshape(len(planes), -1)


@dataclass(frozen=True)
class Greedy:
    """Plays the open column with the highest Q-value, and a random one an `epsilon` share of the time."""

    weights: np.ndarray
    epsilon: float = 0.0

    def scores(self, positions):
        return np.where(positions.masks(), features(positions) @ self.weights, -np.inf)

    def expected_results(self, positions):
        """With these values, every search works on it: c4 grade runs/my_learner:depth=5 --import my_learner"""
        return self.scores(positions).max(axis=1).clip(-1, 1)

    def choose(self, positions, rng):
        scores = self.scores(positions)
        noise = np.where(rng.random((len(scores), 1)) < self.epsilon, 1e6, 1e-9)  # the small one breaks ties
        return (scores + noise * rng.random(scores.shape)).argmax(axis=1)


class LinearQ:
    def __init__(self, settings, board):
        self.settings = settings
        self.weights = np.zeros((8 * board.cells, board.columns))

    def explorer(self):
        return Greedy(self.weights, self.settings.epsilon)

    def player(self):
        return Greedy(self.weights.copy())

    def learn(self, games):
        moves = games.transitions()
        inputs, taken = features(moves.positions), np.eye(games.board.columns)[moves.columns]
        best_next = Greedy(self.weights).scores(moves.next_positions).max(axis=1)
        targets = moves.rewards + np.where(moves.finished, 0, self.settings.discount * best_next)
        errors = targets - (inputs @ self.weights * taken).sum(axis=1)
        self.weights += self.settings.step * inputs.T @ (errors[:, None] * taken) / len(moves)
        return {"value_loss": np.mean(errors**2)}

    def state(self):
        return {"weights": self.weights}

    def load_state(self, state):
        self.weights = state["weights"].copy()


@c4agents.register_learner("linear-q")
class LinearQSettings(c4agents.LearnerSettings):
    """Each field is a key under `learner` in a config."""

    step: float = 0.1
    discount: float = 0.9
    epsilon: float = 0.1

    def build(self, board, seed):
        return LinearQ(self, board)
