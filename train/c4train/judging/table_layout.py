"""Which rows of a position file hold positions, and which of their cells are the moves and the scores."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol

from c4env.board import Board
from c4env.errors import InputError, shown
from c4train.judging.entries import Entries, Entry
from c4train.judging.letters import closed_up, share_of_columns
from c4train.judging.notation import FORMATTED_NUMBER, MISSING, WHOLE_NUMBER, could_be_score, field_count_error
from c4train.judging.table_rows import Row, separator_of, split_cells, trimmed, without_comment

_MOST_HEADINGS = 10  # title lines and the header
_MOST_TITLES = 3  # where no header shows that the table starts later
_LONGEST_WORD = 6  # that a title is likely to make of the letters that name columns

# Column names, in lower case and with only their letters and digits.
_MOVES = re.compile(r"moves|moves?(?:string|sequence|list)|seq|sequence|pos|positions?")
_SCORE = re.compile(r"(?:solver|exact|true)?scores?")
_NUMBERING = re.compile(r"id|index|n|no|nr|number|row")
_COLUMN_SCORE = re.compile(r"(|s|c|col|column|(?:col|column|move)?scores?)([0-9])")
_PHRASE = re.compile(r"\w+ [^\W\d]")
_SEPARATOR = re.compile(r" ?[;|,] ?| ")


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
        if named := _NamedColumns.of(heading, body, board, source):
            found = named, body  # unless it is a title such as `Positions`, and the next row is the header
        elif found:
            break
    if found:
        return found
    titles = list(takewhile(_is_title, headings[:_MOST_TITLES]))
    body = rows[len(titles) :]
    if titles and body:
        _check_first_column(titles[-1], body[0], source)
    return _PlainColumns(body, board, zero_based, source), body


@dataclass(frozen=True)
class _NamedColumns:
    """The columns that a header names."""

    separator: str
    width: int
    moves: int
    scores: list[int | None]  # the position's and then the columns'; None where the file has no such column
    passed_over: list[str]

    @classmethod
    def of(cls, header: Row, body: list[Row], board: Board, source: str) -> "_NamedColumns | None":
        """None for a row that is only a title, or a header that adds nothing to the plain layout."""
        separator = separator_of(header.text, separator_of(body[0].text) if body else " ")
        titles = split_cells(header.text, separator)
        names = [re.sub(r"\(.{0,30}\)|[\W_]", "", without_comment(title).lower()) for title in titles]
        moves = [index for index, name in enumerate(names) if _MOVES.fullmatch(name)]
        score = [index for index, name in enumerate(names) if _SCORE.fullmatch(name)]
        if not moves or not _fits(names, separator, body):
            return None
        for found, what in ((moves, "the moves"), (score, "the score")):
            if len(found) > 1:
                raise InputError(
                    f"{source}, line {header.line}: both {shown(titles[found[0]])} and {shown(titles[found[1]])} "
                    f"could be {what}. Rename the one that isn't."
                )
        scores = [score[0] if score else None, *_column_scores(names, board)]
        others = [title for index, title in enumerate(titles) if title and index not in (*moves, *scores)]
        return cls(separator, len(titles), moves[0], scores, others)

    def entry(self, row: Row) -> Entry:
        cells = self._cells(row.text)
        last_read = max(index for index in (self.moves, *self.scores) if index is not None)
        # Unless the moves come first, a short row may have lost a cell before them.
        if len(trimmed(cells)) > self.width or (self.moves and len(cells) <= last_read):
            raise InputError(
                f"the header has {self.width} fields, and this line has {len(cells):,}. Give one for each column, with "
                "no spaces between the moves."
            )
        if self.moves and cells[0].lower() in ("total", "sum", "count", "mean", "average"):
            raise InputError(f"{shown(cells[0])} sums up the table, and is not a position. Delete the line.")
        cells += [""] * (self.width - len(cells))
        scores = ["" if index is None else cells[index] for index in self.scores]
        return Entry(_moves_cell(cells[self.moves], row), scores)

    def _cells(self, text: str) -> list[str]:
        """Up to a comment. In a column that is passed over, as in `Game #1`, a # is only text."""
        cells = split_cells(text, separator_of(text, self.separator))
        for index, cell in enumerate(cells):
            is_read = index == self.moves or index in self.scores or index >= self.width - 1
            if is_read and (content := without_comment(cell)) != cell:
                return [*cells[:index], content.strip(" \t\"'")]
        return cells


class _PlainColumns:
    """With no header: the moves, then perhaps the score, and then perhaps each column's."""

    def __init__(self, body: list[Row], board: Board, zero_based: bool, source: str) -> None:
        self.passed_over: list[str] = []
        self._board = board
        self._columns = {str(column + (not zero_based)) for column in range(board.columns)}
        self._cells = {row.line: _plain_cells(row) for row in body}
        pairs = [cells for cells in self._cells.values() if len(cells) > 1 and cells[0].isdecimal()]
        self._has_scores = any(not self._is_spaced(cells) for cells in pairs)
        strays = [cells[1] for cells in pairs if not could_be_score(cells[1], board)]
        if 2 * len(strays) > len(body):  # then the lines that do fit are likely to be misread
            raise InputError(
                f"{source}: the second column has values such as {shown(strays[0])}, which is not a score. Name the "
                "columns in a header row, such as `id,moves,score`, and write moves with no spaces between them."
            )

    def entry(self, row: Row) -> Entry:
        moves, *scores = cells = self._cells[row.line]
        if self._is_spaced(cells) and not (self._has_scores and len(cells) in (2, self._board.columns + 2)):
            raise InputError(
                f"{shown(row.text.strip())} looks like moves with spaces or commas between them. Write "
                f"{shown(''.join(cells))}, or if it has a score, start the file with the header `moves score`."
            )
        if len(cells) > self._board.columns + 2:
            raise field_count_error(len(cells), self._board)
        # Pons's solver prints the empty board's score after a space, with no moves before it.
        scores_are_likely = self._has_scores or len(self._cells) == 1
        if not scores and row.text[0].isspace() and scores_are_likely and moves and could_be_score(moves, self._board):
            raise InputError(
                f'{shown(row.text)} could be moves, or the score of the empty board. Write {moves} or "" {moves}.'
            )
        return Entry(_moves_cell(moves, row), scores)

    def _is_spaced(self, cells: list[str]) -> bool:
        return len(cells) > 1 and self._columns.issuperset(cells)


def _plain_cells(row: Row) -> list[str]:
    """No cell of a plain row holds text, so a line may mix separators, as `4453 -2,-5,-5` does."""
    text = closed_up(without_comment(row.text).strip())
    cells = split_cells(text, separator_of(text))
    if _SEPARATOR.search("".join(cells).replace("\t", " ")):
        cells = [part for cell in cells for part in _parts(cell)]
    return trimmed(cells)


def _parts(cell: str) -> list[str]:
    is_one_value = WHOLE_NUMBER.fullmatch(cell) or FORMATTED_NUMBER.fullmatch(cell)
    return [cell] if is_one_value else _SEPARATOR.split(" ".join(cell.split()))


def _moves_cell(cell: str, row: Row) -> str:
    if not cell and '""' not in row.text and "''" not in row.text:
        raise InputError('it has no moves. Write "" for the empty board.')
    return cell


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
    first, *others = _plain_cells(row)
    return 0 if any(map(str.isalpha, "".join(others))) else share_of_columns(first, board)


def _is_like_position(row: Row) -> bool:
    """A move string, perhaps mistyped as `l1645551` is, that doesn't start a phrase such as `2024 results`."""
    first = _plain_cells(row)[0]
    mostly_digits = first.isalnum() and 2 * sum(map(str.isdigit, first)) > len(first)
    return mostly_digits and not _PHRASE.match(row.text)


def _is_title(row: Row) -> bool:
    """Words. One word with a score after it, or a mark such as `n/a`, is a position that has gone wrong."""
    first, *others = [cell for cell in _plain_cells(row) if cell] or [""]
    has_score = bool(others) and WHOLE_NUMBER.fullmatch(others[0])
    is_words = not first[:1].isdigit() and sum(map(str.isalpha, row.text)) > sum(map(str.isdigit, first))
    return is_words and not has_score and not MISSING.fullmatch(first)


def _check_first_column(heading: Row, row: Row, source: str) -> None:
    """Row numbers are legal games, so under a heading such as `id` they must not be taken for moves."""
    names = _plain_cells(heading)
    if _NUMBERING.fullmatch(names[0].lower()) and len(names) == len(_plain_cells(row)):
        raise InputError(f"{source}, line {heading.line}: the header has no column called `moves`. Rename that column.")


def _fits(names: list[str], separator: str, body: list[Row]) -> bool:
    """Whether `names` describe the rows below. A title such as `Opening moves` has a column's name in it too."""
    widths = Counter(len(trimmed(split_cells(row.text, separator_of(row.text, separator)))) for row in body)
    usual, named = max(widths, key=widths.__getitem__, default=len(names)), len(trimmed(names))
    moves_first = bool(_MOVES.fullmatch(names[0]))
    if moves_first and (named == 1 or _SCORE.fullmatch(names[1])):
        # Wider rows are in the plain layout: `moves score` often heads the columns' scores too.
        return named >= (usual if named > 2 else max(widths, default=0))
    if separator == " " or (body and separator_of(body[0].text, separator) != separator):
        others_known = any(_SCORE.fullmatch(name) or _NUMBERING.fullmatch(name) for name in names)
        return named == usual and (moves_first or others_known)
    return True


def _column_scores(names: list[str], board: Board) -> list[int]:
    """The places of a full family of names, such as `s1` to `s7` or `col0` to `col6`."""
    places = {(match[1], int(match[2])): i for i, name in enumerate(names) if (match := _COLUMN_SCORE.fullmatch(name))}
    for prefix, first in sorted(places):
        family = [(prefix, first + column) for column in range(board.columns)]
        if first <= 1 and all(member in places for member in family):
            return [places[member] for member in family]
    return []
