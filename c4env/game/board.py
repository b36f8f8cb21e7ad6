"""The size of the board and the length of a winning line."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from c4env.errors import InputError, shown, whole_number
from c4env.runtime.wide import WIDE

MAX_COLUMNS, MAX_BITS = 12, 128
MAX_CELLS = 124  # on 4x31


@dataclass(frozen=True)
class Board:
    """A board of 3 to 12 columns with `columns * (rows + 1) <= 128`, and a line length from 3 to 5.

    >>> Board.parse("5x4c3").cells
    20
    """

    columns: int = 7
    rows: int = 6
    connect: int = 4

    def __post_init__(self) -> None:
        columns = whole_number("A board's columns", self.columns, 3, MAX_COLUMNS)
        limit = f"With {columns} columns and the limit columns * (rows + 1) <= {MAX_BITS}, rows"
        rows = whole_number(limit, self.rows, 1, MAX_BITS // columns - 1)
        connect = whole_number("A board's line length (connect)", self.connect, 3, 5)
        for name, value in (("columns", columns), ("rows", rows), ("connect", connect)):
            object.__setattr__(self, name, value)

    @classmethod
    def parse(cls, text: "str | Board") -> "Board":
        """The board that `7x6` or `5x4c3` names."""
        if isinstance(text, Board):
            return text
        match = re.fullmatch(r"\s*(\d{1,4})\s*[x\u00d7]\s*(\d{1,4})\s*(?:c(\d{1,4}))?\s*", str(text), re.IGNORECASE)
        if not match:
            raise InputError(f"{shown(text)} is not a board. Write COLUMNSxROWS, such as 7x6, or 5x4c3 for lines of 3.")
        return cls(int(match[1]), int(match[2]), int(match[3] or 4))

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @cached_property
    def width(self) -> int:
        """The bits in a set of cells: 64, or 128 on a *wide* board."""
        return 64 if self.columns * (self.rows + 1) <= 64 else 128

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """That of an array of sets of cells, or of keys."""
        return np.dtype(np.int64) if self.width == 64 else WIDE

    @cached_property
    def code(self) -> Any:
        """The board as one integer, which is cheap to pass to a kernel; `bitboard.shape_of` unpacks it.

        A wide board's has a type of its own, by which the kernel is compiled for that width.
        """
        code = self.columns | self.rows << 8 | self.connect << 16
        return code if self.width == 64 else np.uint32(code)

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}" + ("" if self.connect == 4 else f"c{self.connect}")


STANDARD = Board()


def check_narrow(board: Board, what: str) -> None:
    if board.width > 64:
        raise InputError(
            f"{what} needs a board with columns * (rows + 1) <= 64, such as 7x6, 8x7 or 10x5. On {board} that is "
            f"{board.columns * (board.rows + 1)}."
        )
