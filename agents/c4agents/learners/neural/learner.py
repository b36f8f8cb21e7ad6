"""The `neural` learner: a model, a method, and the descent that fits the one by the other."""

from collections.abc import Mapping

import numpy as np

from c4agents.examples import Examples
from c4agents.learner import TRAINING, State, reading_state
from c4agents.learners.neural.descent import Descent, Task
from c4agents.learners.neural.devices import CPU, device_name, find_device, require_device
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.losses import example_losses, example_rows
from c4agents.learners.neural.methods.method import Method, Rows, prefixed, section
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.player import NetworkValues, NeuralPlayer
from c4agents.learners.schedule import Schedule
from c4agents.searches.maximin import MAX_DEPTH, Maximin
from c4agents.settings import Settings
from c4env.errors import InputError, shown, whole_number
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.player.wrappers import with_facts

_OPTIMISER, _METHOD = f"{TRAINING}optimiser/", f"{TRAINING}objective/"
_FROM_EXAMPLES = Task(example_losses, mirrors=True, epochs=1)


class NeuralLearner:
    def __init__(
        self, settings: Hyperparameters, method: type[Method], options: Settings, board: Board, seed: int
    ) -> None:
        self.settings, self.seed = settings, seed
        device = require_device(settings.device, "Add --set learner.device=auto, which also goes with --resume.")
        self.model, self.device_name = Model.untrained(settings, board, seed, device), device_name(device)
        self.method = method(options, self.model, seed)
        self.schedule = Schedule(settings.anneal_games)
        self.descent = Descent(self.model, settings, seed)

    def explorer(self) -> Player:
        return self.method.explorer(self.descent.playing_model())

    def player(self) -> Player:
        return plain_player(self.model.frozen(), type(self.method))

    def follow_budget(self, spent: float) -> None:
        self.schedule.spent = spent

    def learn(self, games: Games) -> Mapping[str, float]:
        method, rate = self.method, self.settings.learning_rate * self.schedule.scale()
        rows, figures = _checked(method.samples(games), self.settings.method), {}
        if len(rows["positions"]):
            # Shuffling and dropout are seeded by the games so far, so a checkpoint needs no generator's state.
            rng = np.random.default_rng([self.seed, self.schedule.games])
            task = Task(method.losses, method.mirrors, self.settings.epochs)
            figures = self.descent.fit(task, rows, rate, rng) | dict(method.diagnostics(rows))
        self.schedule.games += len(games)
        return figures | {"learning_rate": rate}

    def learn_from(self, examples: Examples, rng: np.random.Generator) -> Mapping[str, float]:
        rate = self.settings.learning_rate * self.schedule.scale_for_data()
        return self.descent.fit(_FROM_EXAMPLES, self._rows(examples), rate, rng) | {"learning_rate": rate}

    def loss_on(self, examples: Examples) -> Mapping[str, float]:
        return self.descent.measure(_FROM_EXAMPLES, self._rows(examples))

    def state(self) -> State:
        training = prefixed(_OPTIMISER, self.descent.state()) | prefixed(_METHOD, self.method.state())
        return self.model.state() | training | {f"{TRAINING}games": np.array(self.schedule.games)}

    def load_state(self, state: State) -> None:
        self.model.load_state(state)
        self.descent.load_state(section(state, _OPTIMISER))
        self.method.load_state(section(state, _METHOD))
        self.schedule.games = int(state.get(f"{TRAINING}games", 0))

    def _rows(self, examples: Examples) -> Rows:
        return example_rows(examples, self.settings.mask, by_values=self.method.plays_by == "values")


def stored_model(settings: Hyperparameters, board: Board, seed: int, state: State | None, device: str | None) -> Model:
    """A model with no learner behind it, so with no optimiser and no need of the device that it trained on."""
    place = find_device(settings.device) or CPU if device is None else require_device(device, "Use device=cpu.")
    model = Model.untrained(settings, board, seed, place)
    if state is not None:
        with reading_state():
            model.load_state(state)
    return model


def plain_player(model: Model, method: type[Method], depth: int | None = None) -> Player:
    by_values = method.plays_by == "values"
    depth = int(by_values) if depth is None else whole_number("A neural agent's depth", depth, 0, MAX_DEPTH)
    if depth > 1:
        return with_facts(Maximin(NetworkValues(model), depth), board=model.encoder.board)
    return NeuralPlayer(model, depth, knows_endings=by_values, has_action_values=method.plays_by == "action_values")


def _checked(rows: Rows, method: str) -> Rows:
    if not isinstance(rows, Mapping) or not isinstance(rows.get("positions"), Positions):
        raise InputError(f"The method '{method}': samples() must return a dict with 'positions', not {shown(rows)}.")
    for name, values in rows.items():
        if not isinstance(values, np.ndarray | Positions) or len(values) != len(rows["positions"]):
            raise InputError(f"The method '{method}': its samples' '{name}' must be an array with a row a position.")
    return rows
