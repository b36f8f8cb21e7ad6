"""What a network is told about a position."""

from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from c4env.errors import InputError, one_of
from c4env.game.bitboard import Bits, Shape, line_starts, mirrored, playable_cells, sensible_moves, shape_of, threats
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import count_bits, lowest_index
from c4env.runtime.threads import split

Inputs = Literal["threats", "discs"]
PLANES = {"threats": 8, "discs": 2}
_GRAIN = 8192  # positions that are worth a thread of their own


def feature_planes(positions: Positions, inputs: Inputs = "threats") -> Array:
    """(n, planes, rows, columns) float32 of 0 and 1, top row first.

    `discs` is the observation: the mover's discs, and the opponent's. `threats` has eight planes: the playable cells;
    for the mover and then for the opponent its discs, its threats, and the cells of its open rows and diagonals that
    lack at most two discs; and all ones if the second player is to move.

    >>> feature_planes(Positions.from_moves(["44"])).shape
    (1, 8, 6, 7)
    """
    board, planes = positions.board, PLANES[one_of("inputs", inputs, get_args(Inputs))]
    rows = spread(plane_bits(positions, inputs), feature_places(board, inputs, flat=False))
    return rows.reshape(len(positions), planes, board.rows, board.columns)


def flat_size(board: Board, inputs: Inputs) -> int:
    """The side to move takes one number here, and not a whole plane."""
    return PLANES[inputs] * board.cells - (board.cells - 1 if inputs == "threats" else 0)


def mirror(positions: Positions, which: ArrayLike | None = None) -> Positions:
    """The positions turned left to right: all of them, or those that the boolean array `which` marks.

    >>> mirror(Positions.from_moves(["1"])).grids()[0, -1].tolist()
    [0, 0, 0, 0, 0, 0, 1]
    """
    marks = np.ones(len(positions), np.bool_) if which is None else np.ascontiguousarray(which)
    if marks.dtype != np.bool_ or marks.shape != (len(positions),):
        raise InputError(f"To mirror some positions, give {len(positions)} booleans, not {marks.dtype} {marks.shape}.")
    bits = positions.bits.copy()
    split(_mirror, len(bits), _GRAIN, positions.board.code, bits, marks)
    return Positions(positions.board, bits)


def mirror_columns(values: Array, which: Array) -> Array:
    """What `mirror` does to `values`, which has a number for each column of each position."""
    out = np.empty(values.shape, values.dtype)
    split(_mirror_columns, len(out), _GRAIN, values, which, out)
    return out


def plane_bits(positions: Positions, inputs: Inputs, sensible: bool = False, out: Array | None = None) -> Array:
    """(n, planes + 1): each plane as a bitboard, and then the playable cells, or only the `sensible` ones."""
    out = np.empty((len(positions), PLANES[inputs] + 1), positions.board.dtype) if out is None else out
    split(_write_planes, len(out), _GRAIN, positions.board.code, positions.bits, inputs == "threats", sensible, out)
    return out


@cache
def feature_places(board: Board, inputs: Inputs, flat: bool) -> Array:
    """(planes, width): where each bit of each plane stands in a row of features, or -1 for a bit that is no cell.

    `flat` is the order of the `mlp`'s stored weights: by columns, from the bottom.
    """
    columns, rows = np.divmod(np.arange(board.width), board.rows + 1)
    within = columns * board.rows + rows if flat else (board.rows - 1 - rows) * board.columns + columns
    places = board.cells * np.arange(PLANES[inputs])[:, None] + within
    places = np.minimum(places, flat_size(board, inputs) - 1) if flat else places
    return np.where((columns < board.columns) & (rows < board.rows), places, -1)


def spread(planes: Array, places: Array) -> Array:
    """Rows of float32 features, from `plane_bits` and `feature_places`."""
    out = np.zeros((len(planes), places.max() + 1), np.float32)
    _spread(planes, places, out)
    return out


def listed(planes: Array, places: Array) -> tuple[Array, Array]:
    """Where `spread` has its ones, row after row, and where each row starts in that list."""
    ones, starts = np.empty(len(planes) * (places.max() + 1), np.int32), np.empty(len(planes), np.int32)
    return ones[: _list_ones(planes, places, ones, starts)], starts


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
def _write_planes(
    start: int, stop: int, code: int, bits: Array, with_threats: bool, sensible: bool, out: Array
) -> None:
    shape = shape_of(code)
    for i in range(start, stop):
        own, occupied = bits[i, 0], bits[i, 1]
        if with_threats:
            out[i, 0] = playable_cells(occupied, shape)
            for side, discs in enumerate((own, own ^ occupied)):
                out[i, 1 + 3 * side] = discs
                out[i, 2 + 3 * side] = threats(discs, occupied, shape)
                out[i, 3 + 3 * side] = _near_threats(discs, shape.all_cells ^ occupied, shape)
            out[i, 7] = shape.all_cells * (count_bits(occupied) & 1)
        else:
            out[i, 0], out[i, 1] = own, own ^ occupied
        out[i, -1] = sensible_moves(own, occupied, shape) if sensible else playable_cells(occupied, shape)


@kernel
def _spread(planes: Array, places: Array, out: Array) -> None:
    for i in range(len(planes)):
        for plane in range(len(places)):
            cells = planes[i, plane]
            while cells:
                out[i, places[plane, lowest_index(cells)]] = 1.0
                cells &= cells - 1


@kernel
def _list_ones(planes: Array, places: Array, ones: Array, starts: Array) -> int:
    count = 0
    for i in range(len(planes)):
        starts[i] = count
        for plane in range(len(places)):
            cells, is_one_number = planes[i, plane], places[plane, 0] == places[plane, 1]
            while cells:
                ones[count], count = places[plane, lowest_index(cells)], count + 1
                if is_one_number:
                    break
                cells &= cells - 1
    return count


@kernel
def _mirror(start: int, stop: int, code: int, bits: Array, which: Array) -> None:
    shape = shape_of(code)
    for i in range(start, stop):
        if which[i]:
            bits[i, 0], bits[i, 1] = mirrored(bits[i, 0], shape), mirrored(bits[i, 1], shape)


@kernel
def _mirror_columns(start: int, stop: int, values: Array, which: Array, out: Array) -> None:
    last = values.shape[1] - 1
    for i in range(start, stop):
        for column in range(last + 1):
            out[i, column] = values[i, last - column if which[i] else column]
