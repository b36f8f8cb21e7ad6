"""A shortcut for long tables: a kernel reads the lines that have only one meaning, as c4 and Pons's solver write them.

Such a line has two or more moves as c4 marks them, perhaps in quotes, then its scores with one kind of separator before
each, and perhaps a comment.
"""

from typing import NamedTuple

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline, kernel
from c4train.datasets.bulk import Bulk, checked_bulk, first_mark
from c4train.datasets.text_tables.rows import MAX_LINE

HEAD = 2000  # the lines that are always read the long way, and show the table's layout
_SPACE, _TAB, _COMMA, _SEMICOLON, _QUOTE, _HASH, _MINUS, _UNSOLVED, _ZERO, _NINE = b' \t,;"#-?09'


class CleanLines(NamedTuple):
    bulk: Bulk
    widths: set[int]  # the numbers of fields among them
    rest: str  # the text, with those lines left empty


def clean_lines(text: str, board: Board, zero_based: bool) -> CleanLines:
    data = np.frombuffer(f"{text}\n".encode(), np.uint8).copy()
    ends = np.flatnonzero(data == ord("\n"))
    starts, ends = ends[HEAD - 1 : -1] + 1, ends[HEAD:]
    starts, ends, numbers = (each[ends > starts] for each in (starts, ends, np.arange(len(ends)) + HEAD + 1))
    moves = np.full((len(ends), board.cells), -1, np.int8)
    scores = np.full((len(ends), 1 + board.columns), UNKNOWN, np.int8)
    widths, stops = np.zeros((2, len(ends)), np.int64)
    _scan(data, starts, ends, first_mark(board, zero_based), moves, scores, widths, stops)
    is_clean = np.isin(widths, (1, 2, 2 + board.columns)) & (ends - starts < MAX_LINE)
    bulk = checked_bulk(np.flatnonzero(is_clean), moves[is_clean], scores[is_clean], board)
    rows = bulk.numbers
    comments = {
        int(numbers[row]): data[stops[row] : ends[row]].tobytes().decode().partition("#")[2].strip()
        for row in rows[stops[rows] < ends[rows]]
    }
    _erase(data, starts[rows], ends[rows])
    found = bulk._replace(numbers=numbers[rows], comments=comments)
    return CleanLines(found, set(np.unique(widths[rows]).tolist()), data[data != 0].tobytes().decode())


@inline
def _before_comment(data: Array, start: int, end: int) -> int:
    stop = start
    while stop < end and not (data[stop] == _HASH and data[stop + 1] == _SPACE):
        stop += 1
    while start < stop < end and data[stop - 1] == _SPACE:
        stop -= 1
    return stop


@inline
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@inline
def _read_line(data: Array, at: int, stop: int, first: int, moves: Array, scores: Array) -> int:
    """The number of its fields, or 0 if it isn't clean."""
    quotes, plies = int(data[at] == _QUOTE), 0
    at += quotes
    while plies < len(moves) and 0 <= data[at] - first < len(scores) - 1:
        moves[plies], plies, at = data[at] - first, plies + 1, at + 1
    if plies < 2 or (quotes and data[at] != _QUOTE):
        return 0
    at += quotes
    separator, fields = data[at], 0
    while at < stop:
        if fields == len(scores) or data[at] != separator or separator not in (_SPACE, _TAB, _COMMA, _SEMICOLON):
            return 0
        is_negative, size, digits = data[at + 1] == _MINUS, 0, 0
        at += 1 + is_negative
        while digits < 2 and _is_digit(data[at]):
            size, digits, at = 10 * size + data[at] - _ZERO, digits + 1, at + 1
        if digits:
            scores[fields] = -size if is_negative else size
        elif data[at] == _UNSOLVED and not is_negative:
            at += 1
        elif is_negative or separator in (_COMMA, _SEMICOLON):
            scores[fields] = FULL
        else:
            return 0
        fields += 1
    return 1 + fields


@kernel
def _scan(
    data: Array, starts: Array, ends: Array, first: int, moves: Array, scores: Array, widths: Array, stops: Array
) -> None:
    for i in range(len(starts)):
        stops[i] = _before_comment(data, starts[i], ends[i])
        widths[i] = _read_line(data, starts[i], stops[i], first, moves[i], scores[i])


@kernel
def _erase(data: Array, starts: Array, ends: Array) -> None:
    for i in range(len(starts)):
        for at in range(starts[i], ends[i]):
            data[at] = 0
