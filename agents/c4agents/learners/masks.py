"""Which moves a learner is allowed to consider: the sensible ones, or all that are legal."""

from typing import Literal, get_args

from c4agents.bots.scoring import sensible_columns
from c4env.errors import one_of
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

Mask = Literal["sensible", "legal"]


def is_sensible(mask: str) -> bool:
    return one_of("mask", mask, get_args(Mask)) == "sensible"


def allowed_columns(positions: Positions, mask: Mask) -> Array:
    """(n, columns) bool."""
    return sensible_columns(positions) if is_sensible(mask) else positions.masks()
