"""Arrays of sets of cells, in Python. Their type is the board's `dtype`: int64, or 16 bytes on a wide board."""

from typing import Any

import numpy as np

from c4env.game.board import Board
from c4env.runtime.kernels import Array


def words_of(cells: Array) -> Array:
    """A view as uint64, with one more axis for the words of each set, the lowest first."""
    return cells[..., None].view(np.uint64)


def from_words(words: Array, board: Board) -> Array:
    """The inverse of `words_of`."""
    return np.ascontiguousarray(words, np.uint64).view(board.dtype)[..., 0]


def from_integers(numbers: Any, board: Board) -> Array:
    """From Python's integers, in lists of any shape."""
    whole = np.array(numbers, object)[..., None]
    return from_words((whole >> np.arange(0, board.width, 64).astype(object)) % 2**64, board)


def as_integers(cells: Array) -> Any:
    """The inverse of `from_integers`."""
    words = words_of(cells).astype(object)
    return (words << (64 * np.arange(words.shape[-1])).astype(object)).sum(axis=-1).tolist()


def from_marks(marks: Array, board: Board) -> Array:
    """(n,): the cells that are true in each of the grids (n, rows, columns), top row first."""
    heights, columns = np.indices((board.rows, board.columns))
    cells = from_integers(1 << (columns * (board.rows + 1) + heights)[::-1].astype(object), board)
    return from_words(np.einsum("nrc,wrc->nw", marks, np.moveaxis(words_of(cells), -1, 0).copy()), board)


def cell_counts(cells: Array) -> Array:
    """(n,) int64: the size of each set."""
    first, *others = np.bitwise_count(words_of(cells)).T
    return sum(others, first).astype(np.int64)
