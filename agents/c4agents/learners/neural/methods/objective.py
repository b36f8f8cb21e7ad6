"""What a training method must give the `neural` learner, and the losses that the methods share."""

from typing import Protocol, runtime_checkable

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from c4agents.learner import State
from c4agents.learners.neural.model import Model
from c4agents.learners.returns import Samples
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array

Arrays = dict[str, Array | Positions]  # on the CPU, with a row for each sample
Batch = dict[str, Tensor]  # a batch of those rows on the device, with the positions packed
Figures = dict[str, Tensor]  # "loss" is the one to descend, and all are logged


class Objective(Protocol):
    def explorer(self, model: Model) -> Player:
        """Plays the training games, and notes what `losses` will need."""
        ...

    def samples(self, games: Games) -> Samples:
        """What to learn from in one round."""
        ...

    def diagnostics(self, samples: Samples) -> dict[str, float]:
        """Figures of the round as a whole."""
        ...

    def arrays(self, batch: Samples, rng: np.random.Generator) -> Arrays:
        """What `losses` needs of each sample, for several batches at once. Names and types never change."""
        ...

    def losses(self, model: Model, batch: Batch) -> Figures:
        """It only computes on tensors and never reads one, so that a GPU can replay it as a graph."""
        ...


@runtime_checkable
class Remembering(Protocol):
    """An objective that keeps something from one round to the next, which a checkpoint must then hold."""

    def state(self) -> State: ...

    def load_state(self, state: State) -> None:
        """With an empty `state` it starts afresh, from the model as that is now."""
        ...


def section(state: State, prefix: str) -> dict[str, Array]:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}


def prefixed(prefix: str, state: State) -> dict[str, Array]:
    return {prefix + name: array for name, array in state.items()}


def action_values(model: Model, packed: Tensor) -> Tensor:
    """Each move's value before its tanh: the position's, less how far the move's logit trails the best allowed one."""
    log_policy, values = model.judge(packed)
    return values[:, None] + (log_policy - log_policy.amax(dim=1, keepdim=True)).clamp(min=-30)


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, with tanh(value) and the target read as chances of winning."""
    return binary_cross_entropy_with_logits(2 * values, (targets + 1) / 2)


def entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(dim=1).mean()
