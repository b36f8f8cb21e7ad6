"""What the neural network is told about a position."""

import numpy as np

from c4env.bitboard import Bits, Shape, line_starts, mirrored, playable_cells, shape_of, threats
from c4env.board import Board
from c4env.kernels import Array, inline, kernel
from c4env.machine import count_bits, lowest_index
from c4env.positions import Positions

PLANES = 7


def feature_count(board: Board) -> int:
    return PLANES * board.cells + 1


def features(positions: Positions) -> Array:
    """(n, features) float32: the playable cells, three planes for each side, and the side to move.

    A side's planes are its discs, its threats, and the cells where a disc would give it a threat.
    """
    out = np.zeros((len(positions), feature_count(positions.board)), np.float32)
    _write(positions.board.code, positions.bits, _cell_numbers(positions.board), out)
    return out


def mirror(positions: Positions, which: Array) -> Positions:
    """The positions, with those that the boolean array `which` marks turned left to right."""
    bits = positions.bits.copy()
    _mirror(positions.board.code, bits, which)
    return Positions(positions.board, bits)


def _cell_numbers(board: Board) -> Array:
    bits = np.arange(64)
    return bits - bits // (board.rows + 1)


@inline
def _mark(cells: Bits, numbers: Array, offset: int, row: Array) -> None:
    while cells:
        row[offset + numbers[lowest_index(cells)]] = 1.0
        cells &= cells - 1


@inline
def _near_threats(discs: Bits, empty: Bits, shape: Shape) -> Bits:
    """The empty cells of the open rows and diagonals that lack at most two discs."""
    cells = 0
    for step in (shape.across, shape.rising, shape.falling):
        one_gap = two_gaps = three_gaps = 0
        for offset in range(shape.connect):
            gap = empty >> offset * step
            one_gap, two_gaps, three_gaps = one_gap | gap, two_gaps | one_gap & gap, three_gaps | two_gaps & gap
        starts = line_starts(discs | empty, step, shape) & ~three_gaps
        for offset in range(shape.connect):
            cells |= starts << offset * step
    return cells & empty


@kernel
def _write(code: int, bits: Array, numbers: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        _mark(playable_cells(occupied, shape), numbers, 0, out[i])
        for side, discs in enumerate((own, own ^ occupied)):
            planes = (discs, threats(discs, occupied, shape), _near_threats(discs, shape.all_cells ^ occupied, shape))
            for plane, cells in enumerate(planes):
                _mark(cells, numbers, (1 + 3 * side + plane) * shape.cells, out[i])
        out[i, -1] = count_bits(occupied) & 1


@kernel
def _mirror(code: int, bits: Array, which: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        if which[i]:
            bits[i, 0], bits[i, 1] = mirrored(bits[i, 0], shape), mirrored(bits[i, 1], shape)
