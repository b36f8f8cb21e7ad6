"""What a way of training must give the `neural` learner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, get_args

import numpy as np

from c4agents.learner import State
from c4agents.settings import Settings
from c4env.errors import InputError, one_of, shown
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.registry import Registry
from c4env.runtime.kernels import Array

if TYPE_CHECKING:
    from torch import Tensor

    from c4agents.learners.neural.model import Model

METHODS = Registry("method", "c4env.methods")

PlaysBy = Literal["policy", "values", "action_values"]
Rows = Mapping[str, Any]  # arrays and `Positions` on the CPU, with a row for each sample. One is named "positions"
Batch = dict[str, "Tensor"]  # some of those rows on the device, with the positions packed
Figures = dict[str, "Tensor"]  # "loss" is the one to descend, and all are logged


class Method:
    """Subclass it, write `samples` and `losses`, and name it with `register_method`."""

    class Options(Settings):
        """Its settings, which a config gives under `learner.method_options`."""

    plays_by: ClassVar[PlaysBy] = "policy"  # how the trained agent chooses when it is given no search
    mirrors: ClassVar[bool] = False  # turn half of the rows: positions, "columns", and arrays of shape (n, columns)

    def __init__(self, options: Any, model: "Model", seed: int) -> None:
        self.options, self.model, self.seed, self.mask = options, model, seed, model.encoder.mask

    def explorer(self, model: "Model") -> Player:
        """Plays a round's games with `model`, and notes what `samples` needs. By default it draws from the policy."""
        return _Sampler(model)

    def samples(self, games: Games) -> Rows:
        """What to learn from in this round. The names and types never change."""
        raise NotImplementedError

    def losses(self, model: "Model", batch: Batch) -> Figures:
        """It only computes on tensors and never reads one, so that a GPU can replay it as a graph."""
        raise NotImplementedError

    def diagnostics(self, rows: Rows) -> Mapping[str, float]:
        """Further figures to log, of the round as a whole."""
        return {}

    def state(self) -> State:
        """What it keeps from one round to the next, which a checkpoint must hold."""
        return {}

    def load_state(self, state: State) -> None:
        """With an empty `state` it starts afresh, from the model as that is now."""


MethodClass = TypeVar("MethodClass", bound=type[Method])


def register_method(name: str) -> Callable[[MethodClass], MethodClass]:
    """A decorator that lets `learner.method` name a subclass of `Method`."""
    register = METHODS.decorator(name)

    def checked(method: MethodClass) -> MethodClass:
        if not (isinstance(method, type) and issubclass(method, Method)):
            raise InputError(f"register_method takes a subclass of c4agents.Method, and {shown(method)} is not one.")
        for member in ("samples", "losses"):
            if getattr(method, member) is getattr(Method, member):
                raise InputError(f"The method '{name}' needs its own {member}().")
        if not issubclass(method.Options, Settings):
            raise InputError(f"The method '{name}': write its settings as `class Options(c4agents.Method.Options)`.")
        one_of("plays_by", method.plays_by, get_args(PlaysBy))
        return register(method)

    return checked


@dataclass(frozen=True)
class _Sampler:
    """A policy gradient wants the value of this very play, so no move counts as an experiment."""

    model: "Model"

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.choose_with_notes(positions, rng)[0]

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        log_policy, values = self.model.policy(positions)
        columns = (log_policy + rng.gumbel(size=log_policy.shape)).argmax(axis=1)
        chosen = log_policy[np.arange(len(columns)), columns]
        return columns, {"estimate": values, "explored": np.zeros_like(values), "log_probability": chosen}


def section(state: State, prefix: str) -> dict[str, Array]:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}


def prefixed(prefix: str, state: State) -> dict[str, Array]:
    return {prefix + name: array for name, array in state.items()}
