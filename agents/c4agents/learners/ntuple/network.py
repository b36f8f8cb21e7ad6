"""An n-tuple network. It reads one entry for each pattern and threat table, and a position's value is `tanh(output)`.

Where entries are numbers, the output is their sum. Where they are vectors, it is what the head makes of their sum.
Weights are integers, so a sum doesn't depend on its order, and a position and its mirror image have the same value.
"""

from typing import NamedTuple

import numpy as np

from c4agents.learners.ntuple.head import head_output
from c4agents.learners.ntuple.patterns import PatternIndex, descend
from c4agents.learners.ntuple.threat_tables import locate_threats
from c4env.game.bitboard import Bits, Shape, after_move
from c4env.runtime.kernels import Array, inline
from c4env.runtime.lanes import Lanes, aligned_empty, as_floats, load_lanes, repeated
from c4env.runtime.machine import count_bits

UNIT = 2**20  # weights and outputs are counted in 1 / UNIT
MAX_OUTPUT = 2**31


class Network(NamedTuple):
    """The weights and heads are those for the first and for the second player to move."""

    patterns: PatternIndex
    threats: Array  # the index of the threat tables
    readings: int  # of the patterns, and then of the threat tables if it has them
    weights: Array  # (2, w) int32: the entries, one after another
    heads: Array  # (2, 10, hidden units) float32, with no units where entries are numbers


def copy_of(network: Network) -> Network:
    """A network that later learning doesn't change."""
    weights = aligned_empty(network.weights.shape, np.int32)
    weights[:] = network.weights
    return network._replace(weights=weights, heads=network.heads.copy())


def empty_places(network: Network, rows: int) -> Array:
    """Room for the places of `rows` positions, with a gap that keeps threads off each other's cache lines."""
    return aligned_empty((rows, len(network.patterns.origins) + 32), np.uint32)


@inline
def has_vectors(network: Network) -> bool:
    return network.heads.shape[2] > 0


@inline
def vector_sum(network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array) -> Lanes:
    """The sum of a position's entries, given its patterns' `places`. Those of its threat tables are filled in."""
    if network.readings > network.patterns.readings:
        locate_threats(network.threats, own, occupied, shape, places[network.patterns.readings :])
    weights, total = network.weights[count_bits(occupied) & 1], repeated(0)
    for reading in range(network.readings):
        total += load_lanes(weights, places[reading])
    return as_floats(total) * repeated(1 / UNIT)


@inline
def position_output(network: Network, own: Bits, occupied: Bits, shape: Shape, places: Array) -> int:
    """The output for the side to move, given the patterns' `places`."""
    side = count_bits(occupied) & 1
    if has_vectors(network):
        output = head_output(network.heads[side], vector_sum(network, own, occupied, shape, places))
        return int(max(-MAX_OUTPUT, min(MAX_OUTPUT, output * UNIT)))
    weights, total = network.weights[side], np.int32(0)
    for reading in range(network.readings):
        total = np.int32(total + weights[places[reading]])
    return int(total)


@inline
def move_output(
    network: Network, own: Bits, occupied: Bits, cell: Bits, shape: Shape, places: Array, spare: Array
) -> int:
    """What a move is worth to its maker without search, given the position's `places`. It overwrites `spare`."""
    theirs, after = after_move(own, occupied, cell)
    if after == shape.all_cells:
        return 0
    descend(network.patterns, places, count_bits(occupied) & 1, cell, spare)
    return -position_output(network, theirs, after, shape, spare)
