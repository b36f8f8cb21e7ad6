"""Turns grids into positions, and finds for each a game that gives it.

A grid is (rows, columns), top row first, with 0 for an empty cell, 1 for the first player and 2 for the second.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from c4env.errors import InputError, shown
from c4env.game.bitboard import Bits, Shape, column_of, has_line, nth_cell, shape_of
from c4env.game.board import Board
from c4env.game.cell_arrays import cell_counts, from_marks
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import count_bits

_FINE, _FLOATING, _MISCOUNTED, _TWO_WINNERS, _PLAYED_ON, _NO_ORDER, _GIVEN_UP = range(7)
_MOST_VISITS = 4_194_301  # a prime
_MOST_TRIES = 50_000_000  # for one grid: about a second


class FoundGames(NamedTuple):
    bits: Array  # (n, 2), as in `Positions`
    moves: Array  # (n, cells) int8: a move array that gives each grid. Other orders of its moves may do so too
    faults: dict[int, str]  # by index: why no game gives that grid


def find_games(grids: Array, board: Board) -> FoundGames:
    """`grids` is (n, rows, columns), of 0, 1 and 2 alone."""
    firsts, seconds, occupied = (from_marks(marks, board) for marks in (grids == 1, grids == 2, grids != 0))
    bits = np.column_stack([np.where(cell_counts(occupied) % 2, seconds, firsts), occupied])
    moves, causes = np.full((len(grids), board.cells), -1, np.int8), np.empty(len(grids), np.int8)
    search = _Search(
        untried=np.empty(board.cells + 1, board.dtype),
        taken=np.empty(board.cells + 1, board.dtype),
        radix=(board.rows + 1) ** np.arange(board.columns, dtype=np.int64),
        visits=np.zeros(min((board.rows + 1) ** board.columns, _MOST_VISITS), np.int64),
    )
    _find_games(board.code, firsts, seconds, moves, causes, search)
    return FoundGames(bits, moves, {int(i): _fault(causes[i], grids[i]) for i in np.flatnonzero(causes)})


def as_grids(grids: ArrayLike, board: Board) -> Array:
    """(n, rows, columns) int8. A lone grid is a batch of one, and a grid may be flat, as Kaggle's are."""
    return _as_batch(grids, "grid", [(board.rows, board.columns), (board.cells,)], (0, 1, 2), board)


def observed_grids(observations: ArrayLike, board: Board) -> Array:
    """The grids of observations (n, rows, columns, 2), whose plane 0 has the discs of the side to move."""
    planes = _as_batch(observations, "observation", [(board.rows, board.columns, 2)], (0, 1), board)
    own, theirs = np.moveaxis(planes, -1, 0)
    if (shared := (own & theirs).any(axis=(1, 2))).any():
        raise InputError(f"No game gives observation {shared.argmax()}: a cell has a disc in both planes.")
    lead = theirs.sum(axis=(1, 2)) - own.sum(axis=(1, 2))
    if (wrong := np.flatnonzero((lead < 0) | (lead > 1))).size:
        raise InputError(
            f"No game gives observation {wrong[0]}: its planes have {own[wrong[0]].sum()} and {theirs[wrong[0]].sum()} "
            "discs. Plane 0 is for the side to move, which has as many as the other side, or one fewer."
        )
    second = lead.astype(np.int8)[:, None, None]
    return own * (1 + second) + theirs * (2 - second)


def _as_batch(
    given: ArrayLike, what: str, shapes: list[tuple[int, ...]], values: tuple[int, ...], board: Board
) -> Array:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" or not (array.shape in [*shapes, (0,)] or array.shape[1:] in shapes):
        found = f"the shape {array.shape}" if array.dtype.kind in "biuf" else shown(given)
        raise InputError(
            f"On {board}, {what}s are numbers of shape (n, {', '.join(map(str, shapes[0]))}), but these have {found}."
        )
    batch = array.reshape(-1, *shapes[0])
    if (strange := ~np.isin(batch, values)).any():
        place = np.unravel_index(strange.argmax(), batch.shape)
        raise InputError(
            f"No game gives {what} {place[0]}: it holds {batch[place]}, and a cell must be one of {values}."
        )
    return batch.astype(np.int8)


def _fault(cause: int, grid: Array) -> str:
    if cause == _FLOATING:
        column = ((grid[:-1] != 0) & (grid[1:] == 0)).any(axis=0).argmax()
        return f"a disc floats above an empty cell in column {column + 1} (counting from 1, with the top row first)"
    if cause == _MISCOUNTED:
        return (
            f"the first player has {(grid == 1).sum()} discs and the second has {(grid == 2).sum()}, but the first "
            "must have as many as the second, or one more"
        )
    if cause == _TWO_WINNERS:
        return "both players have a winning line"
    if cause == _PLAYED_ON:
        return "a disc was played after the game had been won"
    if cause == _GIVEN_UP:
        return f"at least, none was found in {_MOST_TRIES:,} tries. If there is one, give its moves"
    return "the players can't have dropped these discs by taking turns"


class _Search(NamedTuple):
    """Takes the discs off again, last first. What is left of a grid is known by its columns' heights."""

    untried: Array  # (cells + 1,): by the number of discs left, the top discs that may still be the last one
    taken: Array  # (cells + 1,): ... and the one that is being tried
    radix: Array  # (columns,): what a disc in each column adds to the number of a combination of heights
    visits: Array  # by that number's remainder, the latest grid (from 1) that met one, and the rest of the number


@inline
def _top_discs(occupied: Bits) -> Bits:
    return occupied & ~(occupied >> 1)


@inline
def _highest(cells: Bits, shape: Shape) -> Bits:
    """Trying the tallest column first keeps the most columns in play, so that few tries are taken back."""
    row = shape.rows - 1
    while not cells & (shape.bottom_row << row):
        row -= 1
    cells &= shape.bottom_row << row
    return nth_cell(cells, count_bits(cells) - 1)  # the rightmost, so that the game reads from the left


@inline
def _possible_endings(discs: Bits, occupied: Bits, shape: Shape) -> Bits:
    """Those of the last mover's top `discs` without which it has no line."""
    endings, untried = 0, _top_discs(occupied) & discs
    while untried:
        cell = untried & -untried
        untried ^= cell
        if not has_line(discs ^ cell, shape):
            endings |= cell
    return endings


@inline
def _find_order(firsts: Bits, seconds: Bits, endings: Bits, number: int, shape: Shape, search: _Search) -> int:
    """_FINE if the discs can be taken off in turn, beginning with one of `endings`. Then `search.taken` says how."""
    occupied = firsts | seconds
    left = total = count_bits(occupied)
    index = 0  # counts the discs that have been taken from each column
    search.untried[left] = endings
    for _ in range(_MOST_TRIES):
        if not 0 < left <= total:
            return _NO_ORDER if left else _FINE
        if search.untried[left]:
            cell = search.taken[left] = _highest(search.untried[left], shape)
            search.untried[left] ^= cell
            step = search.radix[column_of(cell, shape)]
            rest, place = divmod(index + step, len(search.visits))
            if search.visits[place] != (rest << 32) + number:
                occupied, index, left = occupied ^ cell, index + step, left - 1
                search.visits[place] = (rest << 32) + number
                search.untried[left] = _top_discs(occupied) & (firsts if left & 1 else seconds)
        else:
            left += 1
            if left <= total:
                occupied |= search.taken[left]
                index -= search.radix[column_of(search.taken[left], shape)]
    return _GIVEN_UP


@inline
def _cause(firsts: Bits, seconds: Bits, number: int, shape: Shape, search: _Search) -> int:
    occupied, lead = firsts | seconds, count_bits(firsts) - count_bits(seconds)
    if occupied & ~(shape.bottom_row | (occupied << 1)):
        return _FLOATING
    if not 0 <= lead <= 1:
        return _MISCOUNTED
    last, mover = (firsts, seconds) if lead else (seconds, firsts)
    if has_line(mover, shape):
        return _TWO_WINNERS if has_line(last, shape) else _PLAYED_ON
    endings = _possible_endings(last, occupied, shape)
    if not endings and has_line(last, shape):
        return _PLAYED_ON
    return _find_order(firsts, seconds, endings, number, shape, search)


@kernel
def _find_games(code: int, firsts: Array, seconds: Array, moves: Array, causes: Array, search: _Search) -> None:
    shape = shape_of(code)
    for i in range(len(firsts)):
        causes[i] = _cause(firsts[i], seconds[i], i + 1, shape, search)
        if causes[i] == _FINE:
            for ply in range(count_bits(firsts[i] | seconds[i])):
                moves[i, ply] = column_of(search.taken[ply + 1], shape)
