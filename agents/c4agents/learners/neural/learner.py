"""The `neural` learner: a model, an objective, and the descent that fits the one to the other."""

from collections.abc import Callable, Mapping

import numpy as np

from c4agents.learner import TRAINING, State, reading_state
from c4agents.learners.neural.descent import Descent
from c4agents.learners.neural.devices import CPU, find_device, on_threads, require_device
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.objective import Objective
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.neural.ppo import PpoObjective
from c4agents.learners.neural.value import ValueObjective
from c4agents.learners.schedule import Schedule
from c4env.board import Board
from c4env.games import Games
from c4env.player import Player

_OBJECTIVES: dict[str, Callable[[Hyperparameters], Objective]] = {"value": ValueObjective, "ppo": PpoObjective}
_OPTIMISER = f"{TRAINING}optimiser/"


class NeuralLearner:
    def __init__(self, settings: Hyperparameters, board: Board, seed: int) -> None:
        self.settings, self.seed = settings, seed
        device = require_device(settings.device, "Add --set learner.device=auto, which also goes with --resume.")
        self.model = Model.untrained(settings, board, seed, device)
        self.objective = _OBJECTIVES[settings.method](settings)
        self.schedule = Schedule(settings.anneal_games)
        self.descent = Descent(self.model, self.objective, settings, seed)

    def explorer(self) -> Player:
        return self.objective.explorer(self.descent.playing_model())

    def player(self) -> Player:
        return self.searcher(self.objective.depth)

    def searcher(self, depth: int) -> Player:
        return NeuralPlayer(self.model.frozen(), depth)

    def follow_budget(self, spent: float) -> None:
        self.schedule.spent = spent

    def learn(self, games: Games) -> Mapping[str, float]:
        samples, rate = self.objective.samples(games), self.settings.learning_rate * self.schedule.scale()
        figures = {}
        if len(samples):
            with on_threads(self.settings.threads):
                # Shuffling and dropout are seeded by the games so far, so a checkpoint needs no generator's state.
                rng = np.random.default_rng([self.seed, self.schedule.games])
                figures = self.descent.fit(samples, rate, rng) | self.objective.diagnostics(samples)
                self.model.check_finite(samples.positions[:64])
        self.schedule.games += len(games)
        return figures | {"learning_rate": rate}

    def state(self) -> State:
        optimiser = {_OPTIMISER + name: array for name, array in self.descent.state().items()}
        return self.model.state() | optimiser | {f"{TRAINING}games": np.array(self.schedule.games)}

    def load_state(self, state: State) -> None:
        self.model.load_state(state)
        self.descent.load_state({n.removeprefix(_OPTIMISER): a for n, a in state.items() if n.startswith(_OPTIMISER)})
        self.schedule.games = int(state.get(f"{TRAINING}games", 0))


def stored_player(
    settings: Hyperparameters, board: Board, seed: int, state: State | None, depth: int | None, device: str | None
) -> Player:
    """A player with no learner behind it, so with no optimiser and no need of the device that it trained on."""
    place = find_device(settings.device) or CPU if device is None else require_device(device, "Use device=cpu.")
    model = Model.untrained(settings, board, seed, place)
    if state is not None:
        with reading_state():
            model.load_state(state)
    return NeuralPlayer(model, _OBJECTIVES[settings.method](settings).depth if depth is None else depth)
