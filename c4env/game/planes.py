"""Turns bitboards into observations and action masks."""

import sys

from c4env.game.bitboard import Bits, Shape
from c4env.runtime.kernels import Array, inline
from c4env.runtime.machine import bit_spreader

_LITTLE_ENDIAN = sys.byteorder == "little"


def _observation_bits(rows: int) -> list[int]:
    return [
        64 * plane + column * (rows + 1) + row
        for row in reversed(range(rows))
        for column in range(7)
        for plane in (0, 1)
    ]


# The two first-class boards get a few vector instructions in place of a loop.
_observe_7x6, _observe_7x7 = (bit_spreader(_observation_bits(rows)) for rows in (6, 7))
_mask_7x6, _mask_7x7 = (bit_spreader([column * (rows + 1) + rows - 1 for column in range(7)]) for rows in (6, 7))


@inline
def _is_seven_by(rows: int, shape: Shape) -> bool:
    return _LITTLE_ENDIAN and shape.columns == 7 and shape.rows == rows


@inline
def write_observation(own: Bits, theirs: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]`, where `out` is a C-ordered int8 array of shape (n, rows, columns, 2)."""
    if _is_seven_by(6, shape):
        _observe_7x6(own, theirs, out.ctypes.data + index * 2 * shape.cells)
    elif _is_seven_by(7, shape):
        _observe_7x7(own, theirs, out.ctypes.data + index * 2 * shape.cells)
    else:
        for column in range(shape.columns):
            for row in range(shape.rows):
                out[index, shape.rows - 1 - row, column, 0] = own >> column * shape.stride + row & 1
                out[index, shape.rows - 1 - row, column, 1] = theirs >> column * shape.stride + row & 1


@inline
def write_mask(occupied: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]` with 1 for each open column, where `out` is a C-ordered array of bytes."""
    if _is_seven_by(6, shape):
        _mask_7x6(~occupied, 0, out.ctypes.data + index * shape.columns)
    elif _is_seven_by(7, shape):
        _mask_7x7(~occupied, 0, out.ctypes.data + index * shape.columns)
    else:
        for column in range(shape.columns):
            out[index, column] = ~occupied >> column * shape.stride + shape.rows - 1 & 1
