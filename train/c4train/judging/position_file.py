"""Reads and writes files of positions.

Each form of file gives `entries`: `array_form`, `kaggle_forms`, `uci_form`, and `table_layout` for a table of moves.
`notation` then reads their cells. Another way to write a game belongs there.
"""

import logging
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4env.board import STANDARD, Board
from c4env.errors import InputError, shown
from c4env.kernels import Array
from c4env.moves import parse_moves
from c4env.positions import Positions
from c4train.judging.array_form import MARKS, array_entries
from c4train.judging.entries import Entries
from c4train.judging.kaggle_forms import kaggle_entries
from c4train.judging.notation import check_numbering, move_string, read_scores
from c4train.judging.table_layout import table_entries
from c4train.judging.table_rows import rows_of
from c4train.judging.uci_form import uci_entries
from c4train.textfile import STANDARD_INPUT, read_standard_input, read_text

MAX_BYTES = 64 * 2**20
_BOARD_COMMENT = re.compile(r"^[^#\n]*#.*--board (\d+x\d+(?:c\d)?)", re.MULTILINE)

_log = logging.getLogger("c4env")


@dataclass(frozen=True, eq=False, repr=False)
class PositionSet:
    """Positions with what is known of their scores, and the lines that could not be used."""

    moves: list[str]  # for a file of grids, one of the games that give each
    places: list[str]  # the file and line of each, for messages
    comments: list[str]  # what follows a # on each one's line
    positions: Positions
    scores: Array  # (n,) int8, or UNKNOWN
    column_scores: Array  # (n, columns) int8, or FULL or UNKNOWN
    outcomes: Array  # (n,) int8: +1, 0 or -1 for the side to move, or UNKNOWN. A file may give these and no scores
    faults: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.moves)

    def __repr__(self) -> str:
        return f"{len(self):,} positions on {self.positions.board}, {self.has_scores().sum():,} with scores"

    @cached_property
    def observations(self) -> Array:
        return self.positions.observations()

    @cached_property
    def masks(self) -> Array:
        return self.positions.masks()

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
            np.concatenate([one.outcomes for one in sets]),
            tuple(fault for one in sets for fault in one.faults),
        )


def read_positions(
    path: str | os.PathLike[str], board: Board, *, zero_based: bool = False, live: bool = True
) -> PositionSet:
    """The positions in a file, or in standard input for `-`. It never solves, so the scores are as given.

    Every line is used, or is blank, a comment, the title or the header, or is among the faults. Unless `live`, a game
    may be over.
    """
    source, names_board, entries = _entries(path, board, zero_based)
    check_numbering((entry.moves for entry in entries.found.values()), board, zero_based, source)
    read, errors = [], dict(entries.errors)
    for number, entry in sorted(entries.found.items()):
        try:
            moves = move_string(entry.moves, board, zero_based)
            bits, given = parse_moves(moves, board, live=live)[1], read_scores(entry.scores, moves, board)
            outcome = UNKNOWN if entry.result is None else entry.result * (-1) ** len(moves)
            read.append((moves, f"{source}, {entries.unit} {number}", entry.comment, bits, given, outcome))
        except InputError as error:
            errors[number] = str(error)
    faults = tuple(f"{source}, {entries.unit} {number}: {errors[number]}" for number in sorted(errors))
    if not read:
        cause = faults[0] if faults else "Write one move string a line."
        raise InputError(f"{source} has no position for the {board} board. {cause}")

    games, places, remarks, boards, scores, results = map(list, zip(*read, strict=True))
    table = np.array(scores, np.int8)
    outcomes = np.where(table[:, 0] == UNKNOWN, results, np.sign(table[:, 0])).astype(np.int8)
    if entries.passed_over:
        _log.warning("%s: passed over these columns: %s.", source, ", ".join(map(shown, entries.passed_over[:20])))
    if not names_board and board != STANDARD and (table[:, 0] != UNKNOWN).any():
        _log.warning(
            "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`.",
            source,
            board,
            board,
        )
    positions = Positions(board, np.array(boards))
    return PositionSet(games, places, remarks, positions, table[:, 0], table[:, 1:], outcomes, faults)


def format_line(moves: str, score: int, column_scores: Array) -> str:
    """A line that `read_positions` reads back: `-` is a full column, and `?` is not known."""
    return " ".join([moves or '""', *(MARKS.get(value, str(value)) for value in [score, *column_scores.tolist()])])


def _entries(path: str | os.PathLike[str], board: Board, zero_based: bool) -> tuple[str, bool, Entries]:
    """The file's name in messages, whether it shows which board it is for, and its entries."""
    if Path(path).suffix.lower() == ".npz":
        return os.fspath(path), True, array_entries(Path(path), board)
    source, text = _source_and_text(path)
    if entries := kaggle_entries(text, board, source):
        return source, True, entries
    names_board, rows = _check_board(text, board, source), list(rows_of(text, source))
    return source, names_board, uci_entries(rows, board) or table_entries(rows, board, zero_based, source)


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
