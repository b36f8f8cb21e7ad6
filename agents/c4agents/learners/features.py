"""What a network is told about a position."""

from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from c4env.bitboard import Bits, Shape, line_starts, mirrored, playable_cells, shape_of, threats
from c4env.board import Board
from c4env.errors import InputError, one_of
from c4env.kernels import Array, inline, kernel
from c4env.machine import count_bits, lowest_index
from c4env.positions import Positions

Inputs = Literal["threats", "discs"]
PLANES = {"threats": 8, "discs": 2}


def feature_planes(positions: Positions, inputs: Inputs = "threats") -> Array:
    """(n, planes, rows, columns) float32 of 0 and 1, top row first.

    `discs` is the observation: the mover's discs, and the opponent's. `threats` has eight planes: the playable cells;
    for the mover and then for the opponent its discs, its threats, and the cells of its open rows and diagonals that
    lack at most two discs; and all ones if the second player is to move.
    """
    board, planes = positions.board, PLANES[one_of("inputs", inputs, get_args(Inputs))]
    rows = _features(positions, planes == PLANES["threats"], _places(board, as_picture=True), planes * board.cells)
    return rows.reshape(len(positions), planes, board.rows, board.columns)


def flat_features(positions: Positions, inputs: Inputs) -> Array:
    """The same facts as (n, `flat_size`), in the order of the `mlp`'s stored weights: by columns, from the bottom."""
    board = positions.board
    return _features(positions, inputs == "threats", _places(board, as_picture=False), flat_size(board, inputs))


def flat_size(board: Board, inputs: Inputs) -> int:
    """The side to move takes one number here, and not a whole plane."""
    return PLANES[inputs] * board.cells - (board.cells - 1 if inputs == "threats" else 0)


def mirror(positions: Positions, which: ArrayLike | None = None) -> Positions:
    """The positions turned left to right: all of them, or those that the boolean array `which` marks."""
    marks = np.ones(len(positions), np.bool_) if which is None else np.ascontiguousarray(which)
    if marks.dtype != np.bool_ or marks.shape != (len(positions),):
        raise InputError(f"To mirror some positions, give {len(positions)} booleans, not {marks.dtype} {marks.shape}.")
    bits = positions.bits.copy()
    _mirror(positions.board.code, bits, marks)
    return Positions(positions.board, bits)


def _features(positions: Positions, with_threats: bool, places: Array, size: int) -> Array:
    out = np.zeros((len(positions), size), np.float32)
    (_write_threats if with_threats else _write_discs)(positions.board.code, positions.bits, places, out)
    return out


@cache
def _places(board: Board, as_picture: bool) -> Array:
    """Each bit's place within a plane."""
    columns, rows = np.divmod(np.arange(64), board.rows + 1)
    return (board.rows - 1 - rows) * board.columns + columns if as_picture else columns * board.rows + rows


@inline
def _mark(cells: Bits, places: Array, offset: int, row: Array) -> None:
    while cells:
        row[offset + places[lowest_index(cells)]] = 1.0
        cells &= cells - 1


@inline
def _near_threats(discs: Bits, empty: Bits, shape: Shape) -> Bits:
    """The empty cells of the open rows and diagonals that lack at most two discs."""
    cells = 0
    for step in (shape.across, shape.rising, shape.falling):
        one_gap = two_gaps = three_gaps = 0
        for offset in range(shape.connect):
            gap = empty >> (offset * step)
            one_gap, two_gaps, three_gaps = one_gap | gap, two_gaps | (one_gap & gap), three_gaps | (two_gaps & gap)
        starts = line_starts(discs | empty, step, shape) & ~three_gaps
        for offset in range(shape.connect):
            cells |= starts << (offset * step)
    return cells & empty


@kernel
def _write_discs(code: int, bits: Array, places: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        _mark(bits[i, 0], places, 0, out[i])
        _mark(bits[i, 0] ^ bits[i, 1], places, shape.cells, out[i])


@kernel
def _write_threats(code: int, bits: Array, places: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        _mark(playable_cells(occupied, shape), places, 0, out[i])
        for side, discs in enumerate((own, own ^ occupied)):
            planes = (discs, threats(discs, occupied, shape), _near_threats(discs, shape.all_cells ^ occupied, shape))
            for plane, cells in enumerate(planes):
                _mark(cells, places, (1 + 3 * side + plane) * shape.cells, out[i])
        for place in range(7 * shape.cells, out.shape[1]):
            out[i, place] = count_bits(occupied) & 1


@kernel
def _mirror(code: int, bits: Array, which: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        if which[i]:
            bits[i, 0], bits[i, 1] = mirrored(bits[i, 0], shape), mirrored(bits[i, 1], shape)
