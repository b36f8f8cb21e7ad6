"""The losses that the methods share, and those by which a network of any method learns from a file's examples."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from c4agents.bots.scoring import Mask, allowed_columns
from c4agents.examples import Examples, successors
from c4agents.learners.neural.methods.method import Batch, Figures, Rows
from c4agents.settings import Real
from c4env.game.positions import Positions

if TYPE_CHECKING:
    from torch import Tensor

    from c4agents.learners.neural.model import Model
Weight = Annotated[Real, Field(ge=0, le=1000)]  # of one loss in their sum


def value_loss(values: "Tensor", targets: "Tensor") -> "Tensor":
    """Cross-entropy, with tanh(value) and the target read as chances of winning."""
    from torch.nn.functional import binary_cross_entropy_with_logits

    return binary_cross_entropy_with_logits(2 * values, (targets + 1) / 2)


def policy_loss(log_policy: "Tensor", wanted: "Tensor") -> "Tensor":
    """Cross-entropy. A row of zeros teaches nothing."""
    return -(wanted * log_policy.clamp(min=-30)).sum(dim=1).mean()


def entropy(log_policy: "Tensor") -> "Tensor":
    return -(log_policy.exp() * log_policy).sum(dim=1).mean()


def example_rows(examples: Examples, mask: Mask, by_values: bool) -> Rows:
    """A move that the mask rules out teaches nothing. An agent that plays by values needs the next positions' too."""
    positions, values = examples.positions, examples.values
    moves = examples.moves * allowed_columns(positions, mask)
    if by_values:
        later, later_values = successors(examples, mask)
        positions = Positions(positions.board, np.concatenate([positions.bits, later.bits]))
        values, moves = np.concatenate([values, later_values]), np.pad(moves, [(0, len(later)), (0, 0)])
    return {"positions": positions, "values": values, "moves": moves}


def example_losses(model: "Model", batch: Batch) -> Figures:
    log_policy, values = model.judge(batch["positions"])
    value, policy = value_loss(values, batch["values"]), policy_loss(log_policy, batch["moves"])
    return {"loss": value + policy, "value_loss": value, "policy_loss": policy}
