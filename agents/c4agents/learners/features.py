"""What the neural network is told about a position."""

import numpy as np

from c4env.bitboard import Bits, Shape, line_starts, mirrored, playable_cells, shape_of, threats
from c4env.board import Board
from c4env.kernels import Array, inline, kernel
from c4env.machine import count_bits
from c4env.positions import Positions

import os
PLANES = int(os.environ.get("PLANES", 5))


def feature_count(board: Board) -> int:
    return PLANES * board.cells + 1


def features(positions: Positions) -> Array:
    """(n, features) float32: own discs, opposing discs, playable cells, each side's threats, and the side to move."""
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
        row[offset + numbers[count_bits((cells & -cells) - 1)]] = 1.0
        cells &= cells - 1


@inline
def _half(discs: Bits, empty: Bits, step: int, shape: Shape) -> Bits:
    a, b, c, d = discs, discs >> step, discs >> 2 * step, discs >> 3 * step
    two = line_starts(discs | empty, step, shape) & ((a | b) & (c | d) | a & b | c & d)
    two |= two << step
    return (two | two << 2 * step) & empty


@kernel
def _write(code: int, bits: Array, numbers: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        theirs = own ^ occupied
        if out.shape[1] > 6 * shape.cells:
            empty = shape.all_cells ^ occupied
            for k, discs in enumerate((own, theirs)):
                h = _half(discs, empty, shape.across, shape) | _half(discs, empty, shape.rising, shape) | _half(discs, empty, shape.falling, shape)
                _mark(h, numbers, (5 + k) * shape.cells, out[i])
        playable = playable_cells(occupied, shape)
        planes = (own, theirs, playable, threats(own, occupied, shape), threats(theirs, occupied, shape))
        for plane, cells in enumerate(planes):
            _mark(cells, numbers, plane * shape.cells, out[i])
        out[i, -1] = count_bits(occupied) & 1


@kernel
def _mirror(code: int, bits: Array, which: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        if which[i]:
            bits[i, 0], bits[i, 1] = mirrored(bits[i, 0], shape), mirrored(bits[i, 1], shape)
