"""Moves an n-tuple network's values towards their targets, one position after another.

The change is cross-entropy's gradient, which unlike the squared error's doesn't vanish on a confident mistake.
"""

import numpy as np

from c4agents.learners.ntuple.head import head_output, train_head
from c4agents.learners.ntuple.network import UNIT, Network, empty_places, has_vectors, position_output, vector_sum
from c4agents.learners.ntuple.patterns import locate
from c4env.bitboard import Bits, Shape, shape_of
from c4env.kernels import Array, inline, kernel
from c4env.lanes import add_lanes, as_integers, lane_sum, repeated
from c4env.machine import count_bits
from c4env.positions import Positions
from c4env.threads import split

HEAD_STEP = 0.001  # as a share of the step: every position changes the head, and few change any one entry
THREAT_STEP = 3.0  # as a multiple of a pattern's: the threat tables are few, and say much


def fit(network: Network, positions: Positions, targets: Array, step: float) -> float:
    """Change `network` in place. Returns the mean squared error, each position's as it was before its own change."""
    errors, places = np.zeros(2), empty_places(network, 2)
    # Each side to move has its own weights, so two threads fit them without meeting.
    split(_fit_sides, 2, 1, positions.board.code, network, positions.bits, targets, step, places, errors)
    return errors.sum() / max(1, len(targets))


@inline
def _fit_numbers(
    network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array, target: float, step: float
) -> float:
    weights = network.weights[count_bits(occupied) & 1]
    error = target - np.tanh(position_output(network, own, occupied, shape, places) / UNIT)
    change = np.int32(np.rint(step * error * UNIT / network.readings))
    for reading in range(network.readings):
        weights[places[reading]] += change
    return error


@inline
def _fit_vectors(
    network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array, target: float, step: float
) -> float:
    side = count_bits(occupied) & 1
    weights, head = network.weights[side], network.heads[side]
    total = vector_sum(network, own, occupied, shape, places)
    error = target - np.tanh(head_output(head, total))
    gradient = train_head(head, total, HEAD_STEP * step * error)
    length = max(1.0, np.sqrt(lane_sum(gradient * gradient)))  # a steep head must not make the entries overshoot
    change = gradient * repeated(step * error * UNIT / (network.readings * length))
    for_patterns, for_threats = as_integers(change), as_integers(change * repeated(THREAT_STEP))
    for reading in range(network.patterns.readings):
        add_lanes(weights, places[reading], for_patterns)
    for reading in range(network.patterns.readings, network.readings):
        add_lanes(weights, places[reading], for_threats)
    return error


@kernel
def _fit_sides(
    start: int, stop: int, code: int, network: Network, bits: Array, targets: Array, step: float,
    scratch: Array, errors: Array,
) -> None:  # fmt: skip
    shape = shape_of(code)
    for side in range(start, stop):
        places, squares = scratch[side], 0.0
        for i in range(len(bits)):
            own, occupied = bits[i, 0], bits[i, 1]
            if (count_bits(occupied) & 1) != side:
                continue
            locate(network.patterns, own, occupied, places)
            if has_vectors(network):
                error = _fit_vectors(network, own, occupied, shape, places, targets[i], step)
            else:
                error = _fit_numbers(network, own, occupied, shape, places, targets[i], step)
            squares += error * error
        errors[side] = squares
