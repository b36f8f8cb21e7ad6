"""The losses that the methods share."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from c4agents.settings import Real

if TYPE_CHECKING:
    from torch import Tensor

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
