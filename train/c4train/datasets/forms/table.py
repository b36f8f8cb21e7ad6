"""A table of moves, perhaps with scores: which rows are its titles, its header and its positions."""

import logging
import re
from contextlib import suppress
from itertools import takewhile
from typing import Protocol

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4train.datasets.bulk import Bulk
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.given_file import GivenFile
from c4train.datasets.letters import share_of_columns
from c4train.datasets.notation import MISSING, WHOLE_NUMBER, could_be_game
from c4train.datasets.text_tables.clean_lines import HEAD, CleanLines, clean_lines
from c4train.datasets.text_tables.named_columns import NUMBERING, NamedColumns
from c4train.datasets.text_tables.plain_columns import PlainColumns, plain_cells
from c4train.datasets.text_tables.rows import Row, rows_of

_MOST_HEADINGS = 10  # title lines and the header
_MOST_TITLES = 3  # where no header shows that the table starts later
_LONGEST_WORD = 6  # that a title is likely to make of the letters that name columns
_KEYS = re.compile(r"(?:\w+[ _])?(?:hash|key|zobrist)")
_SAMPLE = 20  # rows
_LONG = 10_000  # lines, from which the shortcut pays
_PHRASE = re.compile(r"\w+ [^\W\d]")


class Layout(Protocol):
    @property
    def passed_over(self) -> list[str]:
        """The names of the columns that aren't read."""

    def takes(self, clean: CleanLines) -> bool:
        """Whether it would read those lines as the shortcut has."""

    def entry(self, row: Row) -> Entry:
        """Raises `InputError` for a row that doesn't fit."""


def is_mine(file: GivenFile) -> bool:
    """Any text that no other form has taken."""
    return True


def read(file: GivenFile) -> Entries:
    names_board = file.names_board()
    layout, body, bulk = _with_shortcut(file) or (*_find_layout(file.rows, file), None)
    entries = Entries(passed_over=layout.passed_over, names_board=names_board, bulk=bulk)
    for row in body:
        try:
            entries.found[row.line] = layout.entry(row)._replace(comment=row.text.partition("#")[2].strip())
        except InputError as error:
            entries.errors[row.line] = str(error)
    return entries


def _with_shortcut(file: GivenFile) -> tuple[Layout, list[Row], Bulk] | None:
    if file.text.count("\n") < _LONG:
        return None
    clean = clean_lines(file.text, file.board, file.zero_based)
    rows = list(rows_of(clean.rest, file.name))
    has_layout = sum(row.line <= HEAD for row in rows) > HEAD // 4
    if not has_layout or any(line.count('"') % 2 for line in clean.rest.split("\n") if line):  # a cell of several lines
        return None
    with suppress(InputError):  # the clean lines may outweigh those that it has seen
        layout, body = _find_layout(rows, file)
        if layout.takes(clean):
            return layout, body, clean.bulk
    return None


def _find_layout(rows: list[Row], file: GivenFile) -> tuple[Layout, list[Row]]:
    """The file's layout, and its rows without the title and the header."""
    board, zero_based, source = file.board, file.zero_based, file.name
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
    titles = list(takewhile(lambda row: _is_title(row) and not _is_game(row, board), headings[:_MOST_TITLES]))
    body = rows[len(titles) :]
    for row in filter(_is_title, headings[len(titles) : len(titles) + 1]):
        if _is_game(row, board):
            message = "%s, line %d: %s is read as a game in letters. If it is a title, put a # before it."
            logging.getLogger("c4env").warning(message, source, row.line, shown(row.text.strip()))
    if titles and body:
        _check_first_column(titles[-1], body, board, source)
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


def _is_game(row: Row, board: Board) -> bool:
    """Not a word with a capital, such as `Bad`."""
    word = row.text.strip()
    is_capitalised = word.isalpha() and word.istitle()
    return _share_of_columns(row, board) == 1 and could_be_game(plain_cells(row)[0], board) and not is_capitalised


def _check_first_column(heading: Row, body: list[Row], board: Board, source: str) -> None:
    """Row numbers and some keys are legal games, so under a heading such as `id` they must not be taken for moves."""
    names, firsts = plain_cells(heading), [plain_cells(row)[0] for row in body[:_SAMPLE]]
    if len(names) != len(plain_cells(body[0])):
        return
    has_no_game = len(names) > 1 and all(cell.isdecimal() and not could_be_game(cell, board) for cell in firsts)
    if has_no_game or NUMBERING.fullmatch(names[0].lower()) or _KEYS.fullmatch(names[0].lower()):
        raise InputError(
            f"{source} has no column of moves for {board}: the header in line {heading.line} has no column called "
            f"`moves`, and {shown(names[0])} doesn't hold games. If another column does, rename that one."
        )
