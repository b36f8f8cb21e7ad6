"""The `neural` learner: a model, an objective, and the descent that fits the one to the other."""

from collections.abc import Mapping

import numpy as np

from c4agents.learner import TRAINING, State, reading_state
from c4agents.learners.neural.descent import Descent
from c4agents.learners.neural.devices import CPU, device_name, find_device, on_threads, require_device
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.alphazero import AlphaZeroObjective
from c4agents.learners.neural.methods.dqn import DqnObjective
from c4agents.learners.neural.methods.objective import Objective, Remembering, prefixed, section
from c4agents.learners.neural.methods.ppo import PpoObjective
from c4agents.learners.neural.methods.value import ValueObjective
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.neural.search.tree_player import TreePlayer
from c4agents.learners.schedule import Schedule
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import Player

_OPTIMISER, _OBJECTIVE = f"{TRAINING}optimiser/", f"{TRAINING}objective/"


class NeuralLearner:
    def __init__(self, settings: Hyperparameters, board: Board, seed: int) -> None:
        self.settings, self.seed = settings, seed
        device = require_device(settings.device, "Add --set learner.device=auto, which also goes with --resume.")
        self.model, self.device_name = Model.untrained(settings, board, seed, device), device_name(device)
        self.objective = _objective(settings, self.model, seed)
        self.schedule = Schedule(settings.anneal_games)
        self.descent = Descent(self.model, self.objective, settings, seed)

    def explorer(self) -> Player:
        return self.objective.explorer(self.descent.playing_model())

    def player(self) -> Player:
        return _player(self.settings, self.model.frozen())

    def searcher(self, depth: int) -> Player:
        return _player(self.settings, self.model.frozen(), depth)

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
        state = self.model.state() | prefixed(_OPTIMISER, self.descent.state())
        if isinstance(self.objective, Remembering):
            state |= prefixed(_OBJECTIVE, self.objective.state())
        return state | {f"{TRAINING}games": np.array(self.schedule.games)}

    def load_state(self, state: State) -> None:
        self.model.load_state(state)
        self.descent.load_state(section(state, _OPTIMISER))
        if isinstance(self.objective, Remembering):
            self.objective.load_state(section(state, _OBJECTIVE))
        self.schedule.games = int(state.get(f"{TRAINING}games", 0))


def stored_player(
    settings: Hyperparameters,
    board: Board,
    seed: int,
    state: State | None,
    device: str | None,
    depth: int | None,
    simulations: int | None,
) -> Player:
    """A player with no learner behind it, so with no optimiser and no need of the device that it trained on."""
    place = find_device(settings.device) or CPU if device is None else require_device(device, "Use device=cpu.")
    model = Model.untrained(settings, board, seed, place)
    if state is not None:
        with reading_state():
            model.load_state(state)
    return _player(settings, model, depth, simulations)


def _objective(settings: Hyperparameters, model: Model, seed: int) -> Objective:
    match settings.method:
        case "value":
            return ValueObjective(settings)
        case "ppo":
            return PpoObjective(settings)
        case "dqn":
            return DqnObjective(settings, model, seed)
        case "alphazero":
            return AlphaZeroObjective(settings, model.encoder.board, seed)


def _player(
    settings: Hyperparameters, model: Model, depth: int | None = None, simulations: int | None = None
) -> Player:
    if simulations is not None:
        if depth is not None:
            raise InputError("depth and simulations are two different searches. Give one of them.")
        return TreePlayer(model, simulations)
    by_values = settings.method == "value"
    if depth is None:
        depth = int(settings.default_search()["depth"])
    return NeuralPlayer(model, depth, knows_endings=by_values, has_action_values=settings.method == "dqn")
