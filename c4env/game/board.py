"""The size of the board and the length of a winning line."""

import re
from dataclasses import dataclass
from functools import cached_property

from c4env.errors import InputError, shown, whole_number


@dataclass(frozen=True)
class Board:
    """A board of 3 to 9 columns with `columns * (rows + 1) <= 64`, and a line length from 3 to 5."""

    columns: int = 7
    rows: int = 6
    connect: int = 4

    def __post_init__(self) -> None:
        columns = whole_number("A board's columns", self.columns, 3, 9)
        rows = whole_number(
            f"With {columns} columns and the limit columns * (rows + 1) <= 64, rows", self.rows, 1, 64 // columns - 1
        )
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
    def code(self) -> int:
        """The board as one integer, which is cheap to pass to a kernel; `bitboard.shape_of` unpacks it."""
        return self.columns | self.rows << 8 | self.connect << 16

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}" + ("" if self.connect == 4 else f"c{self.connect}")


STANDARD = Board()
