"""Turns bitboards into observations and action masks."""

import sys

from c4env.bitboard import Bits, Shape
from c4env.kernels import Array, inline
from c4env.machine import store_unaligned

_LITTLE_ENDIAN = sys.byteorder == "little"
_LOW_BIT_OF_EACH_BYTE = 0x0101010101010101


@inline
def write_observation(own: Bits, theirs: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]`, where `out` is a C-ordered int8 array of shape (n, rows, columns, 2)."""
    if _LITTLE_ENDIAN and shape.columns >= 4 and shape.rows <= 8:
        address = out.ctypes.data + index * 2 * shape.cells
        for first in range(0, shape.columns, 4):
            _write_four_columns(own, theirs, min(first, shape.columns - 4), shape, address)
        return
    for column in range(shape.columns):
        for row in range(shape.rows):
            out[index, shape.rows - 1 - row, column, 0] = own >> column * shape.stride + row & 1
            out[index, shape.rows - 1 - row, column, 1] = theirs >> column * shape.stride + row & 1


@inline
def _write_four_columns(own: Bits, theirs: Bits, first: int, shape: Shape, address: int) -> None:
    """With one byte for each side's discs in each column, one shift and one mask give a row's eight entries."""
    lanes = 0
    for i in range(4):
        shift = (first + i) * shape.stride
        lanes |= (own >> shift & 255 | (theirs >> shift & 255) << 8) << 16 * i
    address += 2 * (shape.cells - shape.columns + first)
    for row in range(8):  # a fixed count, so that the loop is unrolled
        if row == shape.rows:
            break
        store_unaligned(address, lanes >> row & _LOW_BIT_OF_EACH_BYTE)
        address -= 2 * shape.columns


@inline
def write_mask(occupied: Bits, shape: Shape, out: Array, index: int) -> None:
    """Fill `out[index]` with 1 for each open column."""
    open_tops = ~occupied >> shape.rows - 1
    for column in range(9):  # a fixed count, so that the loop is unrolled
        if column == shape.columns:
            break
        out[index, column] = open_tops & 1
        open_tops >>= shape.stride
