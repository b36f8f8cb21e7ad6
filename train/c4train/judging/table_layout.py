"""Which rows of a table are its titles, its header and its positions, and so which layout it has."""

import re
from itertools import takewhile
from typing import Protocol

from c4env.board import Board
from c4env.errors import InputError
from c4train.judging.entries import Entries, Entry
from c4train.judging.letters import share_of_columns
from c4train.judging.named_columns import NUMBERING, NamedColumns
from c4train.judging.notation import MISSING, WHOLE_NUMBER
from c4train.judging.plain_columns import PlainColumns, plain_cells
from c4train.judging.table_rows import Row

_MOST_HEADINGS = 10  # title lines and the header
_MOST_TITLES = 3  # where no header shows that the table starts later
_LONGEST_WORD = 6  # that a title is likely to make of the letters that name columns
_PHRASE = re.compile(r"\w+ [^\W\d]")


class Layout(Protocol):
    @property
    def passed_over(self) -> list[str]:
        """The names of the columns that aren't read."""

    def entry(self, row: Row) -> Entry:
        """Raises `InputError` for a row that doesn't fit."""


def table_entries(rows: list[Row], board: Board, zero_based: bool, source: str) -> Entries:
    layout, body = _find_layout(rows, board, zero_based, source)
    entries = Entries(passed_over=layout.passed_over)
    for row in body:
        try:
            entries.found[row.line] = layout.entry(row)._replace(comment=row.text.partition("#")[2].strip())
        except InputError as error:
            entries.errors[row.line] = str(error)
    return entries


def _find_layout(rows: list[Row], board: Board, zero_based: bool, source: str) -> tuple[Layout, list[Row]]:
    """The file's layout, and its rows without the title and the header."""
    headings = _headings(rows, board)
    found: tuple[Layout, list[Row]] | None = None
    for index, heading in enumerate(headings):
        body = [row for row in rows[index + 1 :] if row.text != heading.text]  # joined files repeat their header
        if named := NamedColumns.of(heading, body, board, source):
            found = named, body  # unless it is a title such as `Positions`, and the next row is the header
        elif found:
            break
    if found:
        return found
    titles = list(takewhile(_is_title, headings[:_MOST_TITLES]))
    body = rows[len(titles) :]
    if titles and body:
        _check_first_column(titles[-1], body[0], source)
    return PlainColumns(body, board, zero_based, source), body


def _headings(rows: list[Row], board: Board) -> list[Row]:
    """The rows before the first that is like a position. Among lettered games, so is a word with a wrong letter."""
    shares = [_share_of_columns(row, board) for row in rows[: 2 * _MOST_HEADINGS]]
    is_lettered = shares.count(1) > sum(map(_is_like_position, rows[: len(shares)]))
    for index, row in enumerate(rows[:_MOST_HEADINGS]):
        is_long_game = shares[index] == 1 and len(row.text.strip()) > _LONGEST_WORD
        if _is_like_position(row) or is_long_game or (is_lettered and shares[index] > 2 / 3):
            return rows[:index]
    return rows[:_MOST_HEADINGS]


def _share_of_columns(row: Row, board: Board) -> float:
    first, *others = plain_cells(row)
    return 0 if any(map(str.isalpha, "".join(others))) else share_of_columns(first, board)


def _is_like_position(row: Row) -> bool:
    """A move string, perhaps mistyped as `l1645551` is, that doesn't start a phrase such as `2024 results`."""
    first = plain_cells(row)[0]
    mostly_digits = first.isalnum() and 2 * sum(map(str.isdigit, first)) > len(first)
    return mostly_digits and not _PHRASE.match(row.text)


def _is_title(row: Row) -> bool:
    """Words. One word with a score after it, or a mark such as `n/a`, is a position that has gone wrong."""
    first, *others = [cell for cell in plain_cells(row) if cell] or [""]
    has_score = bool(others) and WHOLE_NUMBER.fullmatch(others[0])
    is_words = not first[:1].isdigit() and sum(map(str.isalpha, row.text)) > sum(map(str.isdigit, first))
    return is_words and not has_score and not MISSING.fullmatch(first)


def _check_first_column(heading: Row, row: Row, source: str) -> None:
    """Row numbers are legal games, so under a heading such as `id` they must not be taken for moves."""
    names = plain_cells(heading)
    if NUMBERING.fullmatch(names[0].lower()) and len(names) == len(plain_cells(row)):
        raise InputError(f"{source}, line {heading.line}: the header has no column called `moves`. Rename that column.")
