"""How a network of any method learns from a file's examples."""

from typing import TYPE_CHECKING

import numpy as np

from c4agents.examples import Examples, successors
from c4agents.learners.masks import Mask, allowed_columns
from c4agents.learners.neural.methods.losses import policy_loss, value_loss
from c4agents.learners.neural.methods.method import Batch, Figures, Rows
from c4env.game.positions import Positions

if TYPE_CHECKING:
    from c4agents.learners.neural.model import Model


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
