"""The scale on which both searches compare moves: a network's outputs, and beyond them the proven wins and losses."""

import numpy as np

from c4agents.learners.ntuple.network import UNIT
from c4agents.learners.proven import proven_score
from c4env.runtime.kernels import inline

SATURATED = 10 * UNIT  # up to here, different outputs have different scores
LEARNED = 2**32  # beyond any output
WIN = 2**40  # less the number of discs once the game is won
INFINITY = 2 * WIN


@inline
def as_score(value: int) -> float:
    if abs(value) < LEARNED:
        return np.tanh(value / UNIT)
    return np.sign(value) * proven_score(WIN - abs(value))
