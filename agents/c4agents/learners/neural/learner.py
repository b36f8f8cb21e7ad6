"""The `neural` learner: a model, an objective and an optimiser, and the descent that every objective shares."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from c4agents.learner import TRAINING, State, reading_state
from c4agents.learners.neural.devices import CPU, find_device, on_threads, require_device, seeded
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.objective import Objective
from c4agents.learners.neural.optimiser import Optimiser
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.neural.ppo import PpoObjective
from c4agents.learners.neural.value import ValueObjective
from c4agents.learners.returns import Samples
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
        with seeded(seed, device):
            self.optimiser = Optimiser(self.model.network, self.model.trial_inputs(), settings.weight_decay)

    def explorer(self) -> Player:
        return self.objective.explorer(self.model)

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
                figures = self._descend(samples, rate) | self.objective.diagnostics(samples)
                self.model.check_finite(samples.positions[:64])
        self.schedule.games += len(games)
        return figures | {"learning_rate": rate}

    def _descend(self, samples: Samples, rate: float) -> dict[str, float]:
        """Shuffling and dropout are seeded by the games so far, so a checkpoint needs no generator's state."""
        settings, model = self.settings, self.model
        rng = np.random.default_rng([self.seed, self.schedule.games])
        batches, logged = max(1, round(len(samples) / settings.batch)), defaultdict(list)
        with seeded(int(rng.spawn(1)[0].integers(2**63)), model.device):
            try:
                for _ in range(settings.epochs):
                    for batch in np.array_split(rng.permutation(len(samples)), batches):
                        model.network.train(len(batch) > 1)  # batch norm can't train on one position
                        figures = self.objective.losses(model, samples[batch], rng)
                        self.optimiser.descend(figures["loss"], rate)
                        for name, value in figures.items():
                            logged[name].append(value.item())
            finally:
                model.network.eval()
        return {name: float(np.mean(values)) for name, values in logged.items()}

    def state(self) -> State:
        optimiser = {_OPTIMISER + name: array for name, array in self.optimiser.state().items()}
        return self.model.state() | optimiser | {f"{TRAINING}games": np.array(self.schedule.games)}

    def load_state(self, state: State) -> None:
        self.model.load_state(state)
        self.optimiser.load_state({n.removeprefix(_OPTIMISER): a for n, a in state.items() if n.startswith(_OPTIMISER)})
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
