"""Draws an n-tuple network's patterns at random.

Patterns are an array (count, columns, 2): the lowest row and the number of cells in each column. A seed must keep
giving the same ones, or stored runs and the champion could no longer be reproduced.
"""

from itertools import cycle, product

import numpy as np

from c4env.game.board import Board
from c4env.runtime.kernels import Array

Cell = tuple[int, int]  # a column and a row

_LOW_ROWS = 4  # openings are decided low down, so more patterns start there


def draw_walks(board: Board, count: int, cells: int, rng: np.random.Generator) -> Array:
    """Random walks from anywhere."""
    patterns = np.zeros((count, board.columns, 2), np.int8)
    for number, pattern in enumerate(patterns):
        rows = board.rows if number % 2 else min(board.rows, int(rng.integers(_LOW_ROWS - 1, _LOW_ROWS + 1)))
        _grow(pattern, (int(rng.integers(board.columns)), int(rng.integers(rows))), cells, rows, rng)
    return patterns


def draw_lines(board: Board, count: int, cells: int, rng: np.random.Generator) -> Array:
    """Each holds a whole line, so it sees a threat there, and a random walk from it. The lines take turns."""
    lines = _sideways_lines(board, min(board.connect, board.columns, cells))
    shuffled = [lines[index] for index in rng.permutation(len(lines))]
    every, low = cycle(shuffled), cycle(line for line in shuffled if all(row < _LOW_ROWS for _, row in line))
    patterns = np.zeros((count, board.columns, 2), np.int8)
    for number, pattern in enumerate(patterns):
        line = next(low if number % 3 == 2 else every)
        for column, row in line:
            pattern[column] = row, 1
        _grow(pattern, line[rng.integers(len(line))], cells, board.rows, rng)
    return patterns


def _sideways_lines(board: Board, length: int) -> list[list[Cell]]:
    """The rows and diagonals, one of each mirror pair. Vertical lines are left to the walks, which often cover them."""
    lines = []
    for first, row, rise in product(range(board.columns - length + 1), range(board.rows), (0, 1, -1)):
        line = [(first + k, row + k * rise) for k in range(length)]
        image = [(board.columns - 1 - column, row) for column, row in reversed(line)]
        if 0 <= line[-1][1] < board.rows and line not in lines and image not in lines:
            lines.append(line)
    return lines


def _grow(pattern: Array, start: Cell, cells: int, rows: int, rng: np.random.Generator) -> None:
    """Walk within the lowest `rows` rows, and take each cell that leaves its column's stretch unbroken."""
    (column, row), columns = start, len(pattern)
    while pattern[:, 1].sum() < min(cells, rows * columns):
        low, size = pattern[column].tolist()
        bottom, top = (min(low, row), max(low + size, row + 1)) if size else (row, row + 1)
        if top - bottom <= size + 1:
            pattern[column] = bottom, top - bottom
        right, up = rng.integers(-1, 2, size=2).tolist()
        column, row = min(max(column + right, 0), columns - 1), min(max(row + up, 0), rows - 1)
