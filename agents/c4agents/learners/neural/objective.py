"""What a training method must give the `neural` learner, and the losses that the methods share."""

from typing import Protocol

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from c4agents.learners.neural.model import Model
from c4agents.learners.returns import Samples
from c4env.games import Games
from c4env.player import Player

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

    def losses(self, model: Model, batch: Samples, rng: np.random.Generator) -> Figures: ...


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, with tanh(value) and the target read as chances of winning."""
    return binary_cross_entropy_with_logits(2 * values, (targets + 1) / 2)


def entropy(log_chances: Tensor) -> Tensor:
    return -(log_chances.exp() * log_chances).sum(dim=1).mean()
