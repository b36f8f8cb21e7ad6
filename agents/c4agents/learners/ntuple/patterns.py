"""Patterns, and where in the weights a position's reading of each lies.

A pattern covers one unbroken stretch of cells in each of a few columns. Discs fall, so a stretch of k cells has only
2**(k + 1) states, counting whether its lowest empty cell is playable. Numbered in bijective base 2, the state is a
plain sum over the discs. So a move adds one row of `steps` to the places of all the entries in use, a table has no
entry for a floating disc, and no processor needs a special instruction.

Every pattern is also read from the mirror image.
"""

from typing import NamedTuple

import numpy as np

from c4env.game.bitboard import Bits
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.lanes import LANES, aligned_zeros, load_lanes, store_lanes
from c4env.runtime.machine import count_bits, lowest_index
from c4env.runtime.wide import low_word

MAX_WEIGHTS = 2**27  # for each side to move
_BLOCK = 4 * LANES  # the places that `locate` keeps in registers


class PatternIndex(NamedTuple):
    """A *place* is the index of an entry's first weight. Rows are padded with zeros to r, a whole number of blocks."""

    readings: int  # two for each pattern
    origins: Array  # (r,) uint32: each reading's place on the empty board
    steps: Array  # (2, width, r) uint32: what the first or second player's disc on a bit adds to each place


def index_patterns(board: Board, patterns: Array, entry_size: int) -> tuple[PatternIndex, int]:
    """The index for entries of `entry_size` weights, and how many weights each side then has."""
    if patterns.shape[1:] != (board.columns, 2) or patterns.min() < 0 or patterns.sum(axis=2).max() > board.rows:
        raise ValueError(f"the patterns don't lie on a {board} board")
    readings = 2 * len(patterns)
    padded = readings + -readings % _BLOCK
    origins = aligned_zeros((padded // 2, 2), np.uint32)
    steps = aligned_zeros((2, board.width, padded // 2, 2), np.uint32)
    total = 0
    for number, pattern in enumerate(patterns.tolist()):
        origins[number], scale = total, entry_size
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
    return PatternIndex(readings, origins.reshape(-1), steps.reshape(2, board.width, -1)), total


@inline
def locate(index: PatternIndex, own: Bits, occupied: Bits, places: Array) -> None:
    """Fill `places` for a position."""
    add_discs(index, index.origins, occupied, own if count_bits(occupied) & 1 else own ^ occupied, places)


@inline
def add_discs(index: PatternIndex, before: Array, added: Bits, seconds: Bits, places: Array) -> None:
    """Fill `places` from those `before` some discs were `added`, of which `seconds` are the second player's."""
    for start in range(0, len(index.origins), _BLOCK):
        a, b = load_lanes(before, start), load_lanes(before, start + LANES)
        c, d = load_lanes(before, start + 2 * LANES), load_lanes(before, start + 3 * LANES)
        discs = added
        while discs:
            bit = lowest_index(discs)
            discs &= discs - 1
            step = index.steps[low_word(seconds >> bit) & 1, bit]
            a, b = a + load_lanes(step, start), b + load_lanes(step, start + LANES)
            c, d = c + load_lanes(step, start + 2 * LANES), d + load_lanes(step, start + 3 * LANES)
        store_lanes(places, start, a)
        store_lanes(places, start + LANES, b)
        store_lanes(places, start + 2 * LANES, c)
        store_lanes(places, start + 3 * LANES, d)


@inline
def descend(index: PatternIndex, before: Array, mover: int, cell: Bits, after: Array) -> None:
    """Fill the places `after` a disc of `mover` (0 or 1) on `cell`, from those `before` it."""
    step = index.steps[mover, lowest_index(cell)]
    for start in range(0, len(step), LANES):
        store_lanes(after, start, load_lanes(before, start) + load_lanes(step, start))
