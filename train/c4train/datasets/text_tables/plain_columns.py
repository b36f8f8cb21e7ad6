"""The layout of a table with no header."""

import re

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import LETTERS, has_letters
from c4train.datasets.entries import Entry
from c4train.datasets.letters import closed_up
from c4train.datasets.notation import FORMATTED_NUMBER, WHOLE_NUMBER, could_be_score, field_count_error
from c4train.datasets.text_tables.clean_lines import CleanLines
from c4train.datasets.text_tables.rows import Row, moves_cell, separator_of, split_cells, trimmed, without_comment

_SEPARATOR = re.compile(r" ?[;|,] ?| ")


class PlainColumns:
    """With no header: the moves, then perhaps the score, and then perhaps each column's."""

    def __init__(self, body: list[Row], board: Board, zero_based: bool, source: str) -> None:
        self.passed_over: list[str] = []
        self._board = board
        numbers = [str(column + (not zero_based)) for column in range(board.columns)]
        self._columns = dict(zip(numbers, LETTERS if has_letters(board) else numbers, strict=False))
        self._cells = {row.line: plain_cells(row) for row in body}
        is_game = str.isalnum if has_letters(board) else str.isdecimal
        pairs = [cells for cells in self._cells.values() if len(cells) > 1 and is_game(cells[0])]
        self._has_scores = any(not self._is_spaced(cells) for cells in pairs)
        strays = [cells[1] for cells in pairs if not could_be_score(cells[1], board)]
        if 2 * len(strays) > len(body):  # then the lines that do fit are likely to be misread
            raise InputError(
                f"{source}: the second column has values such as {shown(strays[0])}, which is not a score. Name the "
                "columns in a header row, such as `id,moves,score`, and write moves with no spaces between them."
            )

    def takes(self, clean: CleanLines) -> bool:
        return self._has_scores or clean.widths <= {1}

    def entry(self, row: Row) -> Entry:
        moves, *scores = cells = self._cells[row.line]
        if self._is_spaced(cells) and not (self._has_scores and len(cells) in (2, self._board.columns + 2)):
            game = "".join(map(self._columns.__getitem__, cells))
            raise InputError(
                f"{shown(row.text.strip())} looks like moves with spaces or commas between them. Write "
                f"{shown(game)}, or if it has a score, start the file with the header `moves score`."
            )
        if len(cells) > self._board.columns + 2:
            raise field_count_error(len(cells), self._board)
        # Pons's solver prints the empty board's score after a space, with no moves before it.
        scores_are_likely = self._has_scores or len(self._cells) == 1
        if not scores and row.text[0].isspace() and scores_are_likely and moves and could_be_score(moves, self._board):
            raise InputError(
                f'{shown(row.text)} could be moves, or the score of the empty board. Write {moves} or "" {moves}.'
            )
        return Entry(moves_cell(moves, row), scores)

    def _is_spaced(self, cells: list[str]) -> bool:
        return len(cells) > 1 and self._columns.keys() >= set(cells)


def plain_cells(row: Row) -> list[str]:
    """No cell of a plain row holds text, so a line may mix separators, as `4453 -2,-5,-5` does."""
    text = closed_up(without_comment(row.text).strip())
    cells = split_cells(text, separator_of(text))
    if _SEPARATOR.search("".join(cells).replace("\t", " ")):
        cells = [part for cell in cells for part in _parts(cell)]
    return trimmed(cells)


def _parts(cell: str) -> list[str]:
    is_one_value = WHOLE_NUMBER.fullmatch(cell) or FORMATTED_NUMBER.fullmatch(cell)
    return [cell] if is_one_value else _SEPARATOR.split(" ".join(cell.split()))
