"""A file that a user has named, as each form looks at it. It is read once, and only if a form asks."""

import os
import re
from functools import cached_property
from pathlib import Path

from c4env.errors import InputError
from c4env.game.board import Board
from c4train.datasets.text_tables.rows import Row, rows_of
from c4train.textfile import STANDARD_INPUT, read_standard_input, read_text

MAX_BYTES = 64 * 2**20
_BOARD_COMMENT = re.compile(r"^[^#\n]*#.*--board (\d+x\d+(?:c\d)?)", re.MULTILINE)


class GivenFile:
    """`-` is standard input. `board` and `zero_based` are what the user says of it."""

    def __init__(self, path: str | os.PathLike[str], board: Board, zero_based: bool) -> None:
        self.path, self.board, self.zero_based = Path(path), board, zero_based
        self._is_piped = os.fspath(path) == "-"
        self.name = STANDARD_INPUT if self._is_piped else os.fspath(path)  # in messages

    @cached_property
    def text(self) -> str:
        """With plain minus signs, and no byte order marks from joined files."""
        text = read_standard_input(MAX_BYTES) if self._is_piped else read_text(self.path, MAX_BYTES)
        return text.replace("\u2212", "-").replace("\u2013", "-").replace("\ufeff", "")

    @cached_property
    def rows(self) -> list[Row]:
        return list(rows_of(self.text, self.name))

    def names_board(self) -> bool:
        """Whether a comment says which board the file is for. It is refused if that is another."""
        named = _BOARD_COMMENT.search(self.text) if "--board" in self.text else None
        if named and Board.parse(named[1]) != self.board:
            raise InputError(
                f"{self.name} says that it is for the {named[1]} board, not for {self.board}. Use --board {named[1]}."
            )
        return named is not None
