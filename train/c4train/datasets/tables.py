"""Makes records of a text table: finds its separator, its titles and its header, and has a library split its lines."""

import csv
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count, islice, takewhile
from statistics import mode
from typing import Any

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import LETTERS, has_letters
from c4env.runtime.kernels import Array
from c4train.datasets.notation import FORMATTED_NUMBER, MISSING, PADDING, SPREADSHEET_ERROR, WHOLE_NUMBER, closed_up
from c4train.datasets.records import NARROW, Records, as_text, plain_name

MAX_LINE = 100_000
_HEAD = 200  # the lines that show a table's layout
_MOST_HEADINGS, _MOST_TITLES = 10, 3  # lines before the first record, with a header and without one
_MOST_LINES_A_ROW = 100
_CHUNK = re.compile(r"(?s:.{1,262144}).*")
_REST_OF_ROW = re.compile(rf'[^"]{{0,{MAX_LINE}}}+"(?:[^"\n]|"[^"]{{0,{MAX_LINE}}}+")*+(?=\n|$)')  # from inside quotes
_NO_QUOTE_OR_LINE_END = bytes(set(range(256)) - set(b'"\n'))
_SEPARATORS = ";|\t,"  # a comma may be a decimal mark, so it counts only where there is no other
_NO_SEPARATOR_INSIDE = re.compile(r'"[^"]*"|(?<!\d)\d,\d+[Ee]\+\d|(?<=,)\t|\t(?=,)')
# Only separators, unless one cell is "" on purpose, or a ruled line.
_BLANK = re.compile(r'(?![^"]*+""[^"]*+$)[\s;|,"]*|(?=.*[-=_*`]{3})[-=_*`+:\s;|,]*')
# A comment's, and not that of #N/A, of `44#53` or of the header `#,moves`.
_HASH = rf"(?!{SPREADSHEET_ERROR}|(?<=\d)#\d|#[;|,].{{0,200}}\b[Mm]oves\b)#"
# Cells of text may have a # of their own: in quotes, or as in `Game #1,4453`.
_BEFORE_COMMENT = re.compile(rf'(?:[\s"]*+|(?:"[^"]*+"?|#\S.{{0,100}}?[;|,\t]|(?!{_HASH}).)*+)(?={_HASH})')
_KEY = r"id|index|n|no|nr|number|row|\w*(?:hash|key|zobrist)"
_TOTALS = {"total", "sum", "count", "mean", "average"}

_log = logging.getLogger("c4env")


@dataclass
class _Table:
    """Lines with a cell for each title."""

    titles: list[str]
    separator: str
    headings: list[str]  # the lines before the first record, which joined files repeat
    used: list[int] = field(default_factory=list)  # the columns that are read, the position's first
    before_comment = _BEFORE_COMMENT

    def records(self, lines: list[str], first: int = 1) -> Records:
        lines, comments = lines.copy(), {}
        for heading in [heading for heading in self.headings if heading in lines]:
            lines = ["" if line == heading else line for line in lines]
        for row in [row for row, line in enumerate(lines) if "#" in line]:
            content, comment = _cut_comment(lines[row], self.before_comment)
            lines[row] = "" if _BLANK.fullmatch(content) else content
            if lines[row]:
                comments[first + row] = comment
        numbers, lines = list(compress(count(first), lines)), list(filter(None, lines))
        try:
            columns, unread = self._columns(lines, NARROW)
        except ValueError:
            columns, unread = self._columns(lines, object)
        faults = {numbers[row]: fault for row, fault in unread.items() if fault}
        if rows := list(unread):
            numbers, columns = np.delete(numbers, rows).tolist(), [np.delete(column, rows) for column in columns]
        return Records(numbers, self.titles, columns, "line", comments, faults)

    def _columns(self, lines: list[str], short: Any) -> tuple[list[Array], dict[int, str]]:
        """The cells, and by row why a line has none. NumPy splits all the lines at once if they are alike.

        Columns that begin with a short cell get the type `short`. A later cell that doesn't fit raises `ValueError`.
        """
        sample, blank = _split(lines[0], self.separator) if lines else [], [""] * len(self.titles)
        kinds = [short if len(cell) < 6 else object for cell in (sample + blank)[: len(blank)]]
        kinds[self.key] = object
        columns, unread, doubtful = list[Array](), {}, list(range(len(lines)))
        is_mixed = any(map("".join(lines).__contains__, self.other_separators()))
        with suppress(ValueError):
            if any(sample) and self.is_whole(len(sample)) and not is_mixed:
                fields = [(str(column), kind) for column, kind in enumerate(kinds[: len(sample)])]
                rows = np.loadtxt(lines, fields, None, self.separator.strip(" ") or None, ndmin=1, quotechar='"')
                if len(rows) == len(lines):
                    columns = [rows[name] for name, _ in fields]
                    doubtful = self.doubtful(columns, columns[self.key].tolist())
        columns += [np.full(len(lines), "", kind) for kind in kinds[len(columns) :]]
        for row in doubtful:
            if _BLANK.fullmatch(lines[row]):
                unread[row] = ""
                continue
            try:
                for column, cell in zip(columns, self.cells(lines[row]) + blank, strict=False):
                    column[row] = cell
            except InputError as error:
                unread[row] = str(error)
        if any(column.dtype == NARROW and (column.view(np.uint64) >> 56).any() for column in columns):
            raise ValueError("a cell may have been cut")
        return columns, unread

    @property
    def key(self) -> int:
        """The column of the position."""
        return self.used[0] if self.used else 0

    def other_separators(self) -> str:
        """Those that `cells` would also split a line at."""
        return _SEPARATORS if self.separator == " " else ""

    def is_whole(self, width: int) -> bool:
        return width == len(self.titles)

    def doubtful(self, columns: list[Array], positions: list[str]) -> list[int]:
        """The rows that `cells` may read in another way, or refuse."""
        totals = [row for row, cell in enumerate(columns[0] if self.key else ()) if as_text(cell).lower() in _TOTALS]
        return totals + [row for row, position in enumerate(positions) if not position.strip("-=_*`+: \t")]

    def cells(self, line: str) -> list[str]:
        cells, width = _split(line, self.separator), len(self.titles)
        # Unless the position comes first, a short row may have lost a cell before it.
        if len(_trimmed(cells)) > width or (self.key and len(cells) <= max(self.used)):
            raise InputError(
                f"the header has {width} fields, and this line has {len(cells):,}. Give one for each column, with no "
                "spaces between the moves."
            )
        if self.key and cells[0].lower() in _TOTALS:
            raise InputError(f"{shown(cells[0])} sums up the table, and is not a position. Delete the line.")
        return _with_position(cells, self.key, line) if self.used else cells


class _PlainTable(_Table):
    """With no header: the moves, then perhaps the score, and then perhaps each column's."""

    before_comment = re.compile(rf".*?(?={_HASH})")

    def __init__(self, headings: list[str], body: list[str], board: Board, zero_based: bool) -> None:
        titles = ["moves", "score", *(f"col{column + 1}" for column in range(board.columns))]
        body = [_cut_comment(line, self.before_comment)[0] for line in body]
        super().__init__(titles, mode(map(_separator, body or [""])), headings)
        self._board, self._moves = board, {str(column + (not zero_based)) for column in range(board.columns)}
        rows = list(map(_plain_cells, body))
        pairs = [cells for cells in rows if len(cells) > 1 and cells[0].isalnum()]
        self._has_scores, self._is_alone = not all(map(self._moves.issuperset, pairs)), len(rows) == 1
        strays = [second for first, second, *_ in pairs if first.isdecimal() and not self._could_be_score(second)]
        if 2 * len(strays) > len(rows):  # then the lines that do fit are likely to be misread
            raise InputError(
                f"the second column has values such as {shown(strays[0])}, which is not a score. Name the columns in a "
                "header row, such as `id,moves,score`, and write moves with no spaces between them."
            )
        lone = [cells[0] for cells in rows if len(cells) == 1 and cells[0] in {*self._moves, "0"}]
        if len(lone) == len(rows) and lone != sorted(set(lone), key=int):
            raise InputError(
                "it could be one game with a move on each line, or positions of one move each. For one game, write "
                f"{shown((' ' if has_letters(board) else '').join(lone))} on one line, and add --zero-based if its "
                "columns count from 0. For positions, start the file with the header `moves`."
            )

    def other_separators(self) -> str:
        return f" {_SEPARATORS}".replace(self.separator, "")

    def is_whole(self, width: int) -> bool:
        return width in (1, 2, len(self.titles))

    def doubtful(self, columns: list[Array], positions: list[str]) -> list[int]:
        least = 1 if self._has_scores and len(columns) > 2 else 3  # `4 4` and `4,0` may be a single value
        games = "".join(positions).encode()
        are_words = games.isdigit() or games.isalpha()
        rows = enumerate(positions)
        return [row for row, game in rows if len(game) < least or not (are_words or game.isdigit() or game.isalpha())]

    def cells(self, line: str) -> list[str]:
        moves, *scores = cells = _plain_cells(line)
        if scores and self._moves.issuperset(cells) and not (self._has_scores and self.is_whole(len(cells))):
            raise InputError(
                f"{shown(line.strip())} looks like moves with spaces or commas between them. Write it as one word, or "
                "start the file with the header `moves score` if it has a score, or `moves` if it is in quotes."
            )
        ends_in_empty_cells = len(cells) < len(self.titles) <= len(_split(line, self.separator))
        if not (self.is_whole(len(cells)) or ends_in_empty_cells):
            raise InputError(
                f"it has {len(cells):,} fields. On {self._board} a line is MOVES, MOVES SCORE, or those and "
                f"{self._board.columns} column scores, with no spaces between the moves. Other columns need a header "
                "row, such as `id,moves,score`."
            )
        # Pons's solver prints the empty board's score after a space, with no moves before it.
        is_indented = line[0].isspace() and moves and not scores
        if is_indented and (self._has_scores or self._is_alone) and self._could_be_score(moves):
            raise InputError(
                f'{shown(line)} could be moves, or the score of the empty board. Write {moves} or "" {moves}.'
            )
        return _with_position(cells, 0, line)

    def _could_be_score(self, cell: str) -> bool:
        number = WHOLE_NUMBER.fullmatch(cell)
        return 2 * abs(int(number[1])) <= self._board.cells + 1 if number else bool(MISSING.fullmatch(cell))


def table_records(
    text: str, source: str, board: Board, zero_based: bool, has_positions: Callable[[Records], bool]
) -> Iterator[Records]:
    """`has_positions` says whether any form knows some records, which tells a header from a title."""
    lines = (line for _, lines in _chunks(text) for line in lines if not _BLANK.fullmatch(_content(line)))
    head = list(islice(lines, _HEAD))
    is_lettered = len(head) > 1 and _is_game(head[-1], board, False) and head[-1].strip(PADDING)[0].isalpha()
    headings = list(takewhile(lambda line: not _is_game(line, board, is_lettered), head[:_MOST_HEADINGS]))
    if table := _named_table(head, len(headings), has_positions):
        if unused := [title for column, title in enumerate(table.titles) if title and column not in table.used]:
            _log.warning("%s: passed over these columns: %s.", source, ", ".join(map(shown, unused[:20])))
    else:
        titles = list(takewhile(_is_title, headings[:_MOST_TITLES]))
        body = head[len(titles) :]
        table = _PlainTable(titles, body, board, zero_based)
        if titles and body:
            _check_is_title(titles[-1], body[0], table)
        if body and not is_lettered and (word := body[0].strip(PADDING + _SEPARATORS)).isalpha():
            _log.warning(
                "%s: %s is read as a game in letters. If it is a title, put a # before it.", source, shown(word)
            )
    return (table.records(lines, first) for first, lines in _chunks(text))


def _named_table(head: list[str], headings: int, has_positions: Callable[[Records], bool]) -> _Table | None:
    """The table whose fields are told by a header among the `headings` or, as a board's cells are, by their values."""

    def fits(table: _Table, lines: list[str]) -> bool:
        sample = table.records(lines)
        table.used = sample.used
        return has_positions(sample)

    found = None
    for index, line in enumerate(head[: headings + 1]):
        body = [later for later in head[index + 1 :] if later != line]
        below = mode(_separator(_content(later)) for later in body or [""])
        titles, separator = _split(_content(line), below), _separator(_content(line), below)
        if fits(unnamed := _Table([""] * len(titles), separator, head[:index]), [line]):
            return found or unnamed
        table = _Table(titles, separator, head[: index + 1])
        may_be_header = index < headings or titles[:3] == ["0", "1", "2"]  # as pandas names an array's columns
        if may_be_header and fits(table, body[:20]) and _is_header(table, body, below):
            # A title such as `Positions` may stand above the header, and a row of units below it.
            found = max(table, found or table, key=lambda one: len(one.used))
        elif found:
            break
    return found


def _is_header(table: _Table, body: list[str], separator: str) -> bool:
    """Whether the titles describe the lines below. A title such as `Opening moves` has a field's name in it too."""
    widths = [len(_trimmed(_split(_content(line), table.separator))) for line in body]
    named = len(_trimmed(table.titles))
    if named <= 2 and table.used == list(range(named)):
        return named >= max(widths)  # wider lines are plain: `moves score` often heads the columns' scores too
    if table.separator == " " or table.separator != separator:
        knows_another = any(re.fullmatch(rf"{_KEY}|\w*score|winner", plain_name(title)) for title in table.titles)
        return named == mode(widths) and (table.key == 0 or knows_another)
    return len(table.titles) >= mode(widths)


def _check_is_title(title: str, below: str, plain: _PlainTable) -> None:
    """Row numbers and some keys are legal games, so under a heading such as `id` they must not be taken for moves."""
    names, cells = _plain_cells(_content(title)), _plain_cells(_content(below))
    if len(names) == len(cells) and (re.fullmatch(_KEY, plain_name(names[0])) or not plain.is_whole(len(cells))):
        raise InputError(
            f"it has no column of moves: the header {shown(title)} has no column called `moves` or `board`. If a "
            "column holds games, rename that one."
        )


def _is_game(line: str, board: Board, is_lettered: bool) -> bool:
    """Whether it starts with moves, perhaps mistyped as `l1645551` is, and not with `2024 results` or `Bad`."""
    first, *others = _plain_cells(_content(line))
    if not first.isalnum():
        return False
    if 2 * sum(map(str.isdigit, first)) > len(first):
        return not re.match(r"\w+ [^\W\d]", line)
    letters = list(filter(str.isalpha, first.lower()))
    strays = sum(letter not in LETTERS[: board.columns] for letter in letters)
    is_like_moves = 3 * strays < len(letters) if is_lettered else not (strays or re.match(r"\W*[A-Z][a-z]", line))
    return is_like_moves and not any(map(str.isalpha, "".join(others)))


def _is_title(line: str) -> bool:
    """Words. One word with a score after it, or a mark such as `n/a`, is a position that has gone wrong."""
    first, *others = [cell for cell in _plain_cells(_content(line)) if cell] or [""]
    is_words = not first[:1].isdigit() and sum(map(str.isalpha, _content(line))) > sum(map(str.isdigit, first))
    return is_words and not (others and WHOLE_NUMBER.fullmatch(others[0])) and not MISSING.fullmatch(first)


def _chunks(text: str) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines, each with the number of its first. A quoted cell of several lines is moved into the first."""
    start, first = 0, 1
    while chunk := _CHUNK.match(text, start):
        # Without the quotes that close on their own line, one is left if a line ends inside quotes.
        open_quotes = chunk[0].encode().translate(None, _NO_QUOTE_OR_LINE_END).replace(b'""', b"").count(b'"')
        end = ((open_quotes % 2 and _REST_OF_ROW.match(text, chunk.end())) or chunk).end()
        lines = text[start:end].split("\n")
        for index, line in enumerate(lines if open_quotes else ()):
            if _content(line).count('"') % 2:
                taken = max(_lines_in_row(lines[index : index + _MOST_LINES_A_ROW], mark) for mark in _SEPARATORS)
                lines[index : index + taken] = [" ".join(lines[index : index + taken]), *[""] * (taken - 1)]
        if len(longest := max(lines, key=len)) > MAX_LINE:
            raise InputError(f"line {first + lines.index(longest)} is past the limit of {MAX_LINE:,} characters.")
        yield first, lines
        start, first = end + 1, first + len(lines)


def _lines_in_row(lines: list[str], separator: str) -> int:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):  # the quote is never closed
        next(reader)
        return reader.line_num
    return 1


def _cut_comment(line: str, before_comment: re.Pattern[str] = _BEFORE_COMMENT) -> tuple[str, str]:
    if not (found := before_comment.match(line)):
        return line, ""
    content, comment = found[0].rstrip(" "), line[found.end() + 1 :].strip()
    if content.count('"') % 2:  # a spreadsheet has put the whole line in quotes
        return content.replace('"', ""), comment.rpartition('"')[0]
    return content, comment


def _content(line: str) -> str:
    return _cut_comment(line)[0] if "#" in line else line


def _separator(line: str, usual: str = " ") -> str:
    """Each line has its say, since files are often pasted together."""
    bare = _NO_SEPARATOR_INSIDE.sub("_", line)
    found = (separator for separator in _SEPARATORS if separator in bare.strip())
    return usual if usual != " " and usual in bare else next(found, " ")


def _split(line: str, usual: str = " ") -> list[str]:
    separator = _separator(line, usual)
    reader = csv.reader(
        [" ".join(line.split()) if separator == " " else line], delimiter=separator, skipinitialspace=True
    )
    return [cell.strip().strip(PADDING) for cell in next(reader)] or [""]


def _plain_cells(line: str) -> list[str]:
    """No cell of a plain line holds text, so the line may mix separators, as `4453 -2,-5,-5` does."""
    cells: list[str] = []
    for cell in _split(closed_up(line.strip())):
        is_one_value = WHOLE_NUMBER.fullmatch(cell) or FORMATTED_NUMBER.fullmatch(cell)
        cells += [cell] if is_one_value else re.split(r" ?[;|,] ?| ", " ".join(cell.split()))
    return _trimmed(cells)


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets add at the end of a row."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=1)]


def _with_position(cells: list[str], column: int, line: str) -> list[str]:
    if not cells[column] and '""' not in line and "''" not in line:
        raise InputError('it has no moves. Write "" for the empty board.')
    return cells
