"""Threat tables: one more reading for each column, of its height and of both sides' threats in its empty cells.

A threat is an empty cell that would complete a line. The rows that threats lie in decide most long games, and a
pattern sees only those whose whole line it covers. A column shares its table with its mirror image.
"""

import numpy as np

from c4env.game.bitboard import Bits, Shape, threats
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.lanes import LANES
from c4env.runtime.machine import lowest_index, wrapping_add
from c4env.runtime.wide import low_word

_MOST_CELLS = 6  # a reading covers the lowest empty cells; each one more makes its table four times as large
_START, _CELLS = range(2)


def index_threats(board: Board, start: int) -> tuple[Array, int]:
    """Lay the tables out from the weight `start` on. Returns their index, and the weight at which they end.

    The index has, for the bit above a column's discs, where its entries start and how many cells they cover.
    """
    index = np.zeros((board.width, 2), np.int64)
    for column, height in np.ndindex((board.columns + 1) // 2, board.rows + 1):
        cells = min(board.rows - height, _MOST_CELLS)
        for image in (column, board.columns - 1 - column):
            index[image * (board.rows + 1) + height] = start, cells
        start += LANES * 4**cells
    return index, start


@inline
def locate_threats(index: Array, own: Bits, occupied: Bits, shape: Shape, places: Array) -> None:
    """Fill `places` with the place of each column's entry."""
    ours, theirs = threats(own, occupied, shape), threats(own ^ occupied, occupied, shape)
    tops = wrapping_add(occupied, shape.bottom_row)
    for column in range(shape.columns):
        bit = lowest_index(tops)
        tops &= wrapping_add(tops, -1)
        cells = index[bit, _CELLS]
        covered = (1 << cells) - 1
        entry = ((low_word(ours >> bit) & covered) << cells) | (low_word(theirs >> bit) & covered)
        places[column] = index[bit, _START] + LANES * entry
