"""The form of John Tromp's data set in the UCI repository.

A line has every cell, column by column from the bottom: `x` for the first player, `o` for the second and `b` for blank.
The first player's result may follow. The cells may have separators between them, or none.
"""

import re
from itertools import islice

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.given_file import GivenFile
from c4train.datasets.text_tables.rows import Row, rows_of, without_comment

_MOST_HEADINGS = 4  # title lines and a header
# Cells with no separators have an x or an o among them, or are more than a column can hold of the move `b`.
_CELLS = re.compile(r"""[\s"']*+(?:(?:[xob][\s"',;|]++){7}[xob]\b|(?=b*+[xo]|b{21})[xob]{9})""", re.IGNORECASE)
_JOINED = re.compile(r"([xob]{9,})(win|draw|loss|)")
_SPACES = str.maketrans("\"',;|", "     ")
_DISCS = bytes.maketrans(b"bxo", bytes([0, 1, 2]))
_MARKS = frozenset("bxo")
_RESULTS = {"win": 1, "draw": 0, "loss": -1}


def is_mine(file: GivenFile) -> bool:
    return any(_CELLS.match(row.text) for row in islice(rows_of(file.text, file.name), _MOST_HEADINGS + 1))


def read(file: GivenFile) -> Entries:
    entries, board, rows = Entries(names_board=file.names_board()), file.board, file.rows
    start = next((index for index, row in enumerate(rows) if _is_mostly_cells(row)), 0)
    given, grids, headings = {}, [], {row.text for row in rows[:start]}
    for row in rows[start:]:
        try:
            if row.text not in headings:  # joined files repeat their header
                grid, given[row.line] = _read(row, board)
                grids.append(grid)
        except InputError as error:
            entries.errors[row.line] = str(error)
    by_columns = np.frombuffer("".join(grids).encode().translate(_DISCS), np.int8).reshape(
        -1, board.columns, board.rows
    )
    entries.add_grids(by_columns.transpose(0, 2, 1)[:, ::-1], given, board)
    return entries


def _fields(row: Row) -> list[str]:
    fields = without_comment(row.text).lower().translate(_SPACES).split()
    joined = _JOINED.fullmatch(fields[0]) if fields else None
    return [*joined[1], *joined[2].split(), *fields[1:]] if joined else fields


def _is_mostly_cells(row: Row) -> bool:
    fields = _fields(row)
    return bool(_CELLS.match(row.text)) or 2 * sum(field in _MARKS for field in fields) > len(fields)


def _read(row: Row, board: Board) -> tuple[str, Entry]:
    cells = _fields(row)
    result = _RESULTS[cells.pop()] if cells and cells[-1] in _RESULTS else None
    if not _MARKS.issuperset(cells):
        strange = next(cell for cell in cells if cell not in _MARKS)
        raise InputError(f"{shown(strange)} is neither a cell (x, o or b) nor a result (win, loss or draw).")
    if len(cells) != board.cells:
        raise InputError(f"it has {len(cells):,} cells, and a {board} board has {board.cells}.")
    return "".join(cells), Entry("", [], row.text.partition("#")[2].strip(), result)
