"""Moves an n-tuple network's values towards their targets, one position after another.

The change is cross-entropy's gradient, which unlike the squared error's doesn't vanish on a confident mistake.

Each change depends on the last, so more threads can't share this work. What a position needs that doesn't depend on
the weights, the places of its entries and the wait for their memory, is done during the position before it.
"""

from typing import NamedTuple

import numpy as np

from c4agents.learners.ntuple.head import output_for_training, train_head
from c4agents.learners.ntuple.network import UNIT, Network, empty_places, has_vectors, position_output, vector_sum
from c4agents.learners.ntuple.patterns import add_discs, locate
from c4env.game.bitboard import Bits, Shape, shape_of
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.lanes import LANES, Lanes, add_lanes, aligned_zeros, as_integers, lane_sum, load_lanes, repeated
from c4env.runtime.machine import count_bits, prefetch_to_write
from c4env.runtime.threads import split

THREAT_STEP = 3.0  # as a multiple of a pattern's: the threat tables are few, and say much
FIRST_TALLY = 1.5  # as if a new entry had met a few errors already, or it would take a whole change for itself


class Steps(NamedTuple):
    """How far a fit moves the weights.

    An entry's *tally* adds up the squared errors of the positions that have read it. As in AdaGrad, its share of a
    change goes by `1 / sqrt(tally)`, so rare entries learn quickly and common ones settle. Without tallies, the shares
    are equal.
    """

    step: float
    head_step: float  # as a share of the step: every position changes the head, and few change any one entry
    tallies: Array  # (2, entries or 0) float32


class _Scratch(NamedTuple):
    """Working arrays, with a row for each side and a gap between the rows."""

    places: Array
    ahead: Array  # the places of the next position
    kept: Array  # the head's activations
    shares: Array  # each reading's, and then zeros


def first_tallies(network: Network, adaptive: bool) -> Array:
    return np.full((2, network.weights.shape[1] // LANES if adaptive else 0), FIRST_TALLY, np.float32)


def fit(network: Network, positions: Positions, targets: Array, steps: Steps) -> float:
    """Change `network` and the tallies in place.

    Returns the mean squared error, each position's as it was before its own change.
    """
    errors, places, ahead = np.zeros(2), empty_places(network, 2), empty_places(network, 2)
    kept = aligned_zeros((2, network.heads.shape[2] + 32), np.float32)
    scratch = _Scratch(places, ahead, kept, aligned_zeros((2, places.shape[1] + 32), np.float32))
    # Each side to move has its own weights, so two threads fit them without meeting.
    split(_fit_sides, 2, 1, positions.board.code, network, positions.bits, targets, steps, scratch, errors)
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
def _fetch_tallies(tallies: Array, places: Array, readings: int) -> None:
    first = np.int64(tallies.ctypes.data)
    for reading in range(readings):
        prefetch_to_write(first + tallies.itemsize * np.int64(places[reading] // np.uint32(LANES)))


@inline
def _tally(tallies: Array, places: Array, readings: int, error: float, shares: Array) -> float:
    """Add an error to the tallies of a position's entries, and fill in their `shares`. Returns the mean share."""
    square = np.float32(error * error)
    for reading in range(readings):
        entry = places[reading] // np.uint32(LANES)
        shares[reading] = tallies[entry] = tallies[entry] + square
    for reading in range(readings):  # a loop of its own, which the compiler does eight at a time
        shares[reading] = np.float32(1) / np.sqrt(shares[reading])
    total = repeated(0.0)
    for start in range(0, readings, LANES):
        total += load_lanes(shares, start)
    return lane_sum(total) / readings


@inline
def _add_equally(network: Network, weights: Array, places: Array, change: Lanes) -> None:
    for_patterns, for_threats = as_integers(change), as_integers(change * repeated(THREAT_STEP))
    for reading in range(network.patterns.readings):
        add_lanes(weights, places[reading], for_patterns)
    for reading in range(network.patterns.readings, network.readings):
        add_lanes(weights, places[reading], for_threats)


@inline
def _add_shares(network: Network, weights: Array, places: Array, change: Lanes, shares: Array) -> None:
    for reading in range(network.patterns.readings, network.readings):
        shares[reading] *= THREAT_STEP
    for reading in range(network.readings):
        add_lanes(weights, places[reading], as_integers(change * repeated(shares[reading])))


@inline
def _fit_vectors(
    network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array, ahead: Array, target: float,
    steps: Steps, scratch: _Scratch,
) -> float:  # fmt: skip
    side = count_bits(occupied) & 1
    weights, head, kept = network.weights[side], network.heads[side], scratch.kept[side]
    total = vector_sum(network, own, occupied, shape, places)
    if steps.tallies.size:
        _fetch_tallies(steps.tallies[side], places, network.readings)
    _fetch(network, weights, ahead, 0)
    output = output_for_training(head, total, kept)
    _fetch(network, weights, ahead, 1)
    error = target - np.tanh(output)
    _fetch(network, weights, ahead, 2)
    gradient = train_head(head, total, kept, steps.head_step * steps.step * error)
    _fetch(network, weights, ahead, 3)
    length = max(1.0, np.sqrt(lane_sum(gradient * gradient)))  # a steep head must not make the entries overshoot
    change = gradient * repeated(steps.step * error * UNIT / (network.readings * length))
    if steps.tallies.size:
        mean = _tally(steps.tallies[side], places, network.readings, error, scratch.shares[side])
        _add_shares(network, weights, places, change * repeated(1 / mean), scratch.shares[side])
    else:
        _add_equally(network, weights, places, change)
    return error


@inline
def _next_row(bits: Array, row: int, side: int) -> int:
    """The first row from `row` on in which `side` is to move, or the end."""
    while row < len(bits) and (count_bits(bits[row, 1]) & 1) != side:
        row += 1
    return row


@inline
def _locate_next(network: Network, position: Array, places: Array, following: Array, ahead: Array) -> None:
    """Fill `ahead` with the places of the position `following`, which may be the same game a few discs later."""
    own, occupied, later_own, later = position[0], position[1], following[0], following[1]
    if (later & occupied) == occupied and (later_own & occupied) == own:
        seconds = later_own if count_bits(later) & 1 else later_own ^ later
        add_discs(network.patterns, places, later ^ occupied, seconds, ahead)
    else:
        locate(network.patterns, later_own, later, ahead)


@kernel
def _fit_sides(
    start: int, stop: int, code: int, network: Network, bits: Array, targets: Array, steps: Steps,
    scratch: _Scratch, errors: Array,
) -> None:  # fmt: skip
    shape = shape_of(code)
    for side in range(start, stop):
        places, ahead, squares = scratch.places[side], scratch.ahead[side], 0.0
        row = _next_row(bits, 0, side)
        if row < len(bits):
            locate(network.patterns, bits[row, 0], bits[row, 1], places)
        while row < len(bits):
            own, occupied, following = bits[row, 0], bits[row, 1], _next_row(bits, row + 1, side)
            _locate_next(network, bits[row], places, bits[following if following < len(bits) else row], ahead)
            if has_vectors(network):
                error = _fit_vectors(network, own, occupied, shape, places, ahead, targets[row], steps, scratch)
            else:
                error = _fit_numbers(network, own, occupied, shape, places, ahead, targets[row], steps.step)
            squares += error * error
            row, places, ahead = following, ahead, places
        errors[side] = squares
