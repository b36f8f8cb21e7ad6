"""Reads and writes files of positions.

`table_rows` splits the text into cells, `table_layout` says which are the moves and the scores, and `notation` reads
them. Another way to write a position belongs in `notation`, and another shape of file is another `Layout`.
"""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from c4agents.solver.search import FULL, UNKNOWN
from c4env.board import STANDARD, Board
from c4env.errors import InputError, shown
from c4env.kernels import Array
from c4env.moves import parse_moves
from c4env.positions import Positions
from c4train.judging.notation import check_numbering, move_string, read_scores
from c4train.judging.table_layout import Entry, find_layout
from c4train.judging.table_rows import rows_of
from c4train.textfile import STANDARD_INPUT, read_standard_input, read_text

MAX_BYTES = 16 * 2**20
_BOARD_COMMENT = re.compile(r"^[^#\n]*#.*--board (\d+x\d+(?:c\d)?)", re.MULTILINE)

_log = logging.getLogger("c4env")


@dataclass(frozen=True, eq=False)
class PositionSet:
    """Positions with what is known of their scores, and the lines that could not be used."""

    moves: list[str]
    places: list[str]  # the file and line of each, for messages
    comments: list[str]  # what follows a # on each one's line
    positions: Positions
    scores: Array  # (n,) int8, or UNKNOWN
    column_scores: Array  # (n, columns) int8, or FULL or UNKNOWN
    faults: tuple[str, ...]

    def has_scores(self) -> Array:
        """(n,) bool: the positions that come with any score."""
        return (self.scores != UNKNOWN) | ~np.isin(self.column_scores, (FULL, UNKNOWN)).all(axis=1)

    @classmethod
    def join(cls, sets: list["PositionSet"]) -> "PositionSet":
        return cls(
            [moves for one in sets for moves in one.moves],
            [place for one in sets for place in one.places],
            [comment for one in sets for comment in one.comments],
            Positions(sets[0].positions.board, np.concatenate([one.positions.bits for one in sets])),
            np.concatenate([one.scores for one in sets]),
            np.concatenate([one.column_scores for one in sets]),
            tuple(fault for one in sets for fault in one.faults),
        )


def read_positions(
    path: str | os.PathLike[str], board: Board, *, zero_based: bool = False, live: bool = True
) -> PositionSet:
    """The positions in a file, or in standard input for `-`. It never solves, so the scores are as given.

    Every line is used, or is blank, a comment, the title or the header, or is among the faults. Unless `live`, a game
    may be over.
    """
    source, text = _source_and_text(path)
    names_board = _check_board(text, board, source)
    layout, rows = find_layout(list(rows_of(text, source)), board, zero_based, source)
    entries: dict[int, Entry] = {}
    errors: dict[int, str] = {}
    for row in rows:
        try:
            entries[row.line] = layout.entry(row)
        except InputError as error:
            errors[row.line] = str(error)
    check_numbering((entry.moves for entry in entries.values()), board, zero_based, source)
    read, comments = [], {row.line: row.text.partition("#")[2].strip() for row in rows}
    for line, entry in entries.items():
        try:
            moves = move_string(entry.moves, board, zero_based)
            bits = parse_moves(moves, board, live=live)[1]
            read.append(
                (moves, f"{source}, line {line}", comments[line], bits, read_scores(entry.scores, moves, board))
            )
        except InputError as error:
            errors[line] = str(error)
    faults = tuple(f"{source}, line {line}: {errors[line]}" for line in sorted(errors))
    if not read:
        cause = faults[0] if faults else "Write one move string a line."
        raise InputError(f"{source} has no position for the {board} board. {cause}")

    games, places, remarks, boards, scores = map(list, zip(*read, strict=True))
    table = np.array(scores, np.int8)
    if layout.passed_over:
        _log.warning("%s: passed over these columns: %s.", source, ", ".join(map(shown, layout.passed_over[:20])))
    if not names_board and board != STANDARD and (table[:, 0] != UNKNOWN).any():
        _log.warning(
            "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`.",
            source,
            board,
            board,
        )
    return PositionSet(games, places, remarks, Positions(board, np.array(boards)), table[:, 0], table[:, 1:], faults)


def format_line(moves: str, score: int, column_scores: Array) -> str:
    """A line that `read_positions` reads back: `-` is a full column, and `?` is not known."""
    marks = {FULL: "-", UNKNOWN: "?"}
    return " ".join([moves or '""', *(marks.get(value, str(value)) for value in [score, *column_scores.tolist()])])


def _source_and_text(path: str | os.PathLike[str]) -> tuple[str, str]:
    """The file's name in messages, and its text with plain minus signs and no byte order marks from joined files."""
    if os.fspath(path) == "-":
        source, text = STANDARD_INPUT, read_standard_input(MAX_BYTES)
    else:
        source, text = os.fspath(path), read_text(Path(path), MAX_BYTES)
    return source, text.replace("\u2212", "-").replace("\u2013", "-").replace("\ufeff", "")


def _check_board(text: str, board: Board, source: str) -> bool:
    """Whether the file says which board it is for. It is refused if that is another."""
    named = _BOARD_COMMENT.search(text)
    if named and Board.parse(named[1]) != board:
        raise InputError(f"{source} says that it is for the {named[1]} board, not for {board}. Use --board {named[1]}.")
    return named is not None
