"""An n-tuple network: the value of a position as the sum of one weight from each pattern.

A pattern covers one unbroken stretch of cells in each of a few columns. Discs fall, so a stretch of k cells has only
2**(k + 1) states, counting whether its lowest empty cell is playable. Numbered in bijective base 2, the state is a
plain sum over the discs. So a move adds one row of `steps` to the places of all the weights in use, a table has no
entry for a floating disc, and no processor needs a special instruction.

Every pattern is also read from the mirror image. Weights are integers, so a sum doesn't depend on its order.
"""

from typing import NamedTuple

import numpy as np

from c4env.bitboard import Bits
from c4env.board import Board
from c4env.kernels import Array, inline
from c4env.machine import count_bits, lowest_index

UNIT = 2**20  # the sum whose value is tanh(1)
MAX_WEIGHTS = 2**27  # for each side to move


class Network(NamedTuple):
    """Shapes: r readings, two for each pattern, and w weights."""

    origins: Array  # (r,) uint32: the place of each reading's weight on the empty board
    steps: Array  # (2, 64, r) uint32: what the first or second player's disc on a bit adds to each place
    weights: Array  # (2, w) int32: for the first and the second player to move


def index_patterns(board: Board, patterns: Array) -> tuple[Array, Array, int]:
    """A network's `origins` and `steps`, and how many weights each side has."""
    if patterns.shape[1:] != (board.columns, 2) or patterns.min() < 0 or patterns.sum(axis=2).max() > board.rows:
        raise ValueError(f"the patterns don't lie on a {board} board")
    origins = np.zeros((len(patterns), 2), np.uint32)
    steps = np.zeros((2, 64, len(patterns), 2), np.uint32)
    total = 0
    for number, pattern in enumerate(patterns.tolist()):
        origins[number], scale = total, 1
        for column, (low, size) in enumerate(pattern):
            states = (2 << size) - (low == 0) if size else 1
            if total + scale * states > MAX_WEIGHTS:
                raise ValueError(f"the patterns need more than the limit of {MAX_WEIGHTS:,} weights a side")
            for image, place in enumerate((column, board.columns - 1 - column)):
                lowest = place * (board.rows + 1) + low
                steps[:, lowest : lowest + size, number, image] = np.outer((1, 2), scale << np.arange(size))
                if size and low:
                    steps[:, lowest - 1, number, image] = scale
            scale *= states
        total += scale
    return origins.reshape(-1), steps.reshape(2, 64, -1), total


@inline
def locate(network: Network, own: Bits, occupied: Bits, places: Array) -> None:
    """Fill `places` for a position."""
    for reading in range(len(places)):
        places[reading] = network.origins[reading]
    seconds = own if count_bits(occupied) & 1 else own ^ occupied
    while occupied:
        bit = lowest_index(occupied)
        occupied &= occupied - 1
        step = network.steps[seconds >> bit & 1, bit]
        for reading in range(len(places)):
            places[reading] += step[reading]


@inline
def sum_after(network: Network, places: Array, mover: int, cell: Bits) -> int:
    """The sum for the other side, once `mover` (0 or 1) has played `cell` in the position of `places`."""
    step, weights = network.steps[mover, lowest_index(cell)], network.weights[1 - mover]
    total = np.int32(0)
    for reading in range(len(places)):
        total = np.int32(total + weights[np.uint32(places[reading] + step[reading])])
    return int(total)
