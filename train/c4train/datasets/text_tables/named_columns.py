"""The layout of a table whose header names its columns."""

import re
from collections import Counter
from dataclasses import dataclass

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4train.datasets.entries import Entry
from c4train.datasets.text_tables.clean_lines import CleanLines
from c4train.datasets.text_tables.rows import Row, moves_cell, separator_of, split_cells, trimmed, without_comment

# Column names, in lower case and with only their letters and digits.
_MOVES = re.compile(r"moves|moves?(?:string|sequence|list)|seq|sequence|pos|positions?")
_SCORE = re.compile(r"(?:solver|exact|true)?scores?")
NUMBERING = re.compile(r"id|index|n|no|nr|number|row")
_COLUMN_SCORE = re.compile(r"(|s|c|col|column|(?:col|column|move)?scores?)(1[0-2]|[0-9])")


@dataclass(frozen=True)
class NamedColumns:
    """The columns that a header names."""

    separator: str
    width: int
    moves: int
    scores: list[int | None]  # the position's and then the columns'; None where the file has no such column
    passed_over: list[str]

    @classmethod
    def of(cls, header: Row, body: list[Row], board: Board, source: str) -> "NamedColumns | None":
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

    def takes(self, clean: CleanLines) -> bool:
        places = [self.moves, *(place for place in self.scores if place is not None)]
        is_in_order = places == list(range(self.width)) and (self.width == 1 or self.scores[0] is not None)
        return is_in_order and clean.widths <= {self.width} and not clean.bulk.comments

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
        return Entry(moves_cell(cells[self.moves], row), scores)

    def _cells(self, text: str) -> list[str]:
        """Up to a comment. In a column that is passed over, as in `Game #1`, a # is only text."""
        cells = split_cells(text, separator_of(text, self.separator))
        for index, cell in enumerate(cells):
            is_read = index == self.moves or index in self.scores or index >= self.width - 1
            if is_read and (content := without_comment(cell)) != cell:
                return [*cells[:index], content.strip(" \t\"'")]
        return cells


def _fits(names: list[str], separator: str, body: list[Row]) -> bool:
    """Whether `names` describe the rows below. A title such as `Opening moves` has a column's name in it too."""
    widths = Counter(len(trimmed(split_cells(row.text, separator_of(row.text, separator)))) for row in body)
    usual, named = max(widths, key=widths.__getitem__, default=len(names)), len(trimmed(names))
    moves_first = bool(_MOVES.fullmatch(names[0]))
    if moves_first and (named == 1 or _SCORE.fullmatch(names[1])):
        # Wider rows are in the plain layout: `moves score` often heads the columns' scores too.
        return named >= (usual if named > 2 else max(widths, default=0))
    if separator == " " or (body and separator_of(body[0].text, separator) != separator):
        others_known = any(_SCORE.fullmatch(name) or NUMBERING.fullmatch(name) for name in names)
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
