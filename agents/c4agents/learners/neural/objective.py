"""What a training method must give the `neural` learner, and the losses that the methods share."""

from typing import Protocol

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from c4agents.learners.neural.model import Model
from c4agents.learners.returns import Samples
from c4env.games import Games
from c4env.kernels import Array
from c4env.player import Player
from c4env.positions import Positions

Arrays = dict[str, Array | Positions]  # on the CPU, with a row for each sample
Batch = dict[str, Tensor]  # a batch of those rows on the device, with the positions packed
Figures = dict[str, Tensor]  # "loss" is the one to descend, and all are logged


class Objective(Protocol):
    depth: int  # at which its agent plays, unless a spec says otherwise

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


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, with tanh(value) and the target read as chances of winning."""
    return binary_cross_entropy_with_logits(2 * values, (targets + 1) / 2)


def entropy(log_chances: Tensor) -> Tensor:
    return -(log_chances.exp() * log_chances).sum(dim=1).mean()
