"""Turns bitboards into observations and action masks."""

import sys
from typing import Any

import numpy as np

from c4env.game.bitboard import USUAL_WIDE, Bits, Shape
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.machine import bit_spreader, store_byte
from c4env.runtime.wide import low_word, word_count

_LITTLE_ENDIAN = sys.byteorder == "little"


def _spreaders(board: Board) -> tuple[Any, Any]:
    """For a board's observation and for its mask."""
    rows = [[column * (board.rows + 1) + row for column in range(board.columns)] for row in reversed(range(board.rows))]
    planes = [board.width * plane + bit for row in rows for bit in row for plane in (0, 1)]
    return bit_spreader(planes, board.width), bit_spreader(rows[0], board.width)


# The first-class boards get a few vector instructions in place of a loop.
_observe_7x6, _mask_7x6 = _spreaders(Board(7, 6))
_observe_7x7, _mask_7x7 = _spreaders(Board(7, 7))
_observe_8x8, _mask_8x8 = _spreaders(USUAL_WIDE)


@inline
def _is_sized(columns: int, rows: int, shape: Shape) -> bool:
    has_width = word_count(shape.all_cells) == 1 + (columns * (rows + 1) > 64)  # which spares compiling the others
    return _LITTLE_ENDIAN and has_width and shape.columns == columns and shape.rows == rows


@inline
def write_observation(own: Bits, theirs: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]`, where `out` is a C-ordered int8 array of shape (n, rows, columns, 2)."""
    address = np.int64(out.ctypes.data) + np.int64(index) * 2 * shape.cells
    if _is_sized(7, 6, shape):
        _observe_7x6(own, theirs, address)
    elif _is_sized(7, 7, shape):
        _observe_7x7(own, theirs, address)
    elif _is_sized(8, 8, shape):
        _observe_8x8(own, theirs, address)
    else:
        for column in range(shape.columns):
            own_discs, their_discs = low_word(own), low_word(theirs)
            own, theirs, place = own >> shape.stride, theirs >> shape.stride, address + 2 * (shape.cells + column)
            for _ in range(shape.rows):  # by address, since an index for each byte takes twice as long
                place -= 2 * shape.columns
                store_byte(place, own_discs & 1)
                store_byte(place + 1, their_discs & 1)
                own_discs, their_discs = own_discs >> 1, their_discs >> 1


@inline
def write_mask(occupied: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]` with 1 for each open column, where `out` is a C-ordered array of bytes."""
    address = np.int64(out.ctypes.data) + np.int64(index) * shape.columns
    if _is_sized(7, 6, shape):
        _mask_7x6(~occupied, 0, address)
    elif _is_sized(7, 7, shape):
        _mask_7x7(~occupied, 0, address)
    elif _is_sized(8, 8, shape):
        _mask_8x8(~occupied, 0, address)
    else:
        for column in range(shape.columns):
            out[index, column] = low_word(~occupied >> column * shape.stride + shape.rows - 1) & 1
