"""Moves an n-tuple network's values towards their targets, one position after another.

The change is cross-entropy's gradient, which unlike the squared error's doesn't vanish on a confident mistake.

Each change depends on the last, so more threads can't share this work. What a position needs that doesn't depend on
the weights, the places of its entries and the wait for their memory, is done during the position before it.
"""

import numpy as np

from c4agents.learners.ntuple.head import output_for_training, train_head
from c4agents.learners.ntuple.network import UNIT, Network, empty_places, has_vectors, position_output, vector_sum
from c4agents.learners.ntuple.patterns import add_discs, locate
from c4env.game.bitboard import Bits, Shape, shape_of
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.lanes import add_lanes, aligned_empty, as_integers, lane_sum, repeated
from c4env.runtime.machine import count_bits, prefetch_to_write
from c4env.runtime.threads import split

HEAD_STEP = 0.001  # as a share of the step: every position changes the head, and few change any one entry
THREAT_STEP = 3.0  # as a multiple of a pattern's: the threat tables are few, and say much


def fit(network: Network, positions: Positions, targets: Array, step: float) -> float:
    """Change `network` in place. Returns the mean squared error, each position's as it was before its own change."""
    errors, places = np.zeros(2), empty_places(network, 4)
    kept = aligned_empty((2, network.heads.shape[2] + 32), np.float32)  # with a gap between the threads' rows
    # Each side to move has its own weights, so two threads fit them without meeting.
    split(_fit_sides, 2, 1, positions.board.code, network, positions.bits, targets, step, places, kept, errors)
    return errors.sum() / max(1, len(targets))


@inline
def _fetch(network: Network, weights: Array, places: Array, quarter: int) -> None:
    """Start to load a quarter of a position's entries. A processor can wait for only a few at a time."""
    readings, first = network.patterns.readings, np.int64(weights.ctypes.data)
    for reading in range(readings * quarter // 4, readings * (quarter + 1) // 4):
        prefetch_to_write(first + weights.itemsize * np.int64(places[reading]))


@inline
def _fit_numbers(
    network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array, ahead: Array, target: float, step: float
) -> float:
    weights = network.weights[count_bits(occupied) & 1]
    _fetch(network, weights, ahead, 0)
    output = position_output(network, own, occupied, shape, places)
    _fetch(network, weights, ahead, 1)
    error = target - np.tanh(output / UNIT)
    _fetch(network, weights, ahead, 2)
    change = np.int32(np.rint(step * error * UNIT / network.readings))
    for reading in range(network.readings):
        weights[places[reading]] += change
    _fetch(network, weights, ahead, 3)
    return error


@inline
def _fit_vectors(
    network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array, ahead: Array, kept: Array,
    target: float, step: float,
) -> float:  # fmt: skip
    side = count_bits(occupied) & 1
    weights, head = network.weights[side], network.heads[side]
    total = vector_sum(network, own, occupied, shape, places)
    _fetch(network, weights, ahead, 0)
    output = output_for_training(head, total, kept)
    _fetch(network, weights, ahead, 1)
    error = target - np.tanh(output)
    _fetch(network, weights, ahead, 2)
    gradient = train_head(head, total, kept, HEAD_STEP * step * error)
    _fetch(network, weights, ahead, 3)
    length = max(1.0, np.sqrt(lane_sum(gradient * gradient)))  # a steep head must not make the entries overshoot
    change = gradient * repeated(step * error * UNIT / (network.readings * length))
    for_patterns, for_threats = as_integers(change), as_integers(change * repeated(THREAT_STEP))
    for reading in range(network.patterns.readings):
        add_lanes(weights, places[reading], for_patterns)
    for reading in range(network.patterns.readings, network.readings):
        add_lanes(weights, places[reading], for_threats)
    return error


@inline
def _next_row(bits: Array, row: int, side: int) -> int:
    """The first row from `row` on in which `side` is to move, or the end."""
    while row < len(bits) and (count_bits(bits[row, 1]) & 1) != side:
        row += 1
    return row


@inline
def _locate_next(network: Network, position: Array, places: Array, following: Array, ahead: Array) -> None:
    """Fill `ahead` with the places of the position `following`, which is mostly the same game two discs later."""
    own, occupied, later_own, later = position[0], position[1], following[0], following[1]
    if (later & occupied) == occupied and (later_own & occupied) == own:
        seconds = later_own if count_bits(later) & 1 else later_own ^ later
        add_discs(network.patterns, places, later ^ occupied, seconds, ahead)
    else:
        locate(network.patterns, later_own, later, ahead)


@kernel
def _fit_sides(
    start: int, stop: int, code: int, network: Network, bits: Array, targets: Array, step: float,
    scratch: Array, kept: Array, errors: Array,
) -> None:  # fmt: skip
    shape = shape_of(code)
    for side in range(start, stop):
        places, ahead, squares = scratch[2 * side], scratch[2 * side + 1], 0.0
        row = _next_row(bits, 0, side)
        if row < len(bits):
            locate(network.patterns, bits[row, 0], bits[row, 1], places)
        while row < len(bits):
            own, occupied, following = bits[row, 0], bits[row, 1], _next_row(bits, row + 1, side)
            _locate_next(network, bits[row], places, bits[following if following < len(bits) else row], ahead)
            if has_vectors(network):
                error = _fit_vectors(network, own, occupied, shape, places, ahead, kept[side], targets[row], step)
            else:
                error = _fit_numbers(network, own, occupied, shape, places, ahead, targets[row], step)
            squares += error * error
            row, places, ahead = following, ahead, places
        errors[side] = squares
