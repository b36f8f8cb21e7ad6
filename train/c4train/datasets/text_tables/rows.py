"""The rows and cells of a text table, whatever separates its columns."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from c4env.errors import InputError

MAX_LINE = 100_000
_MOST_LINES_A_ROW = 20
_SEPARATORS = ";|\t,"  # a comma may be a decimal mark, so it counts only where there is no other
_PADDING = " \t\"'="  # spreadsheets mark text as '4453 or ="4453"

SPREADSHEET_ERROR = r"#(?:N/[AD]|NV|[¡¿]?[A-ZÀ-Ü/0]{3,12}[!?])(?=\"?\s*(?:$|[;|,\d-]))"
# Neither #N/A nor the title of a numbering column, as in `#,moves`, starts a comment.
_COMMENT = re.compile(rf"(?!{SPREADSHEET_ERROR}|#[;|,].{{0,200}}\b[Mm]oves\b)#")
_NO_SEPARATOR_INSIDE = re.compile(r'"[^"]*"|(?<!\d)\d,\d+[Ee]\+\d|(?<=,)\t|\t(?=,)')
_RULE = re.compile(r"[-=_*`]{3}")


class Row(NamedTuple):
    line: int  # from 1
    text: str


def rows_of(text: str, source: str) -> Iterator[Row]:
    """Every row that is not blank, a comment or a ruled line. A quoted cell may go on over several lines."""
    lines = text.split("\n")
    taken = 0
    for index, line in enumerate(lines):
        if index < taken or not line:
            continue
        content = without_comment(line)
        if _is_blank(content):
            continue
        if content.count('"') % 2:
            following = lines[index : index + _MOST_LINES_A_ROW]
            taken = index + max(_lines_in_row(following, separator) for separator in _SEPARATORS)
            line = " ".join(lines[index:taken])
        if len(line) > MAX_LINE:
            raise InputError(f"{source}, line {index + 1} is past the limit of {MAX_LINE:,} characters.")
        yield Row(index + 1, line)


def without_comment(text: str) -> str:
    comment = _COMMENT.search(text) if "#" in text else None
    return text[: comment.start()] if comment else text


def separator_of(text: str, usual: str = " ") -> str:
    """What separates this row's cells. Each row has its say, since files are often pasted together."""
    bare = _NO_SEPARATOR_INSIDE.sub("", text) if '"' in text or "," in text else text
    if usual != " " and usual in bare:
        return usual
    bare = without_comment(bare).strip()
    for separator in _SEPARATORS:
        if separator in bare:
            return separator
    return " "


def split_cells(text: str, separator: str) -> list[str]:
    if separator == " ":
        text = " ".join(without_comment(text).split())
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return [cell.strip().strip(_PADDING) for cell in cells] or [""]


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets add at the end of a row."""
    end = len(cells)
    while end > 1 and not cells[end - 1]:
        end -= 1
    return cells[:end]


def moves_cell(cell: str, row: Row) -> str:
    if not cell and '""' not in row.text and "''" not in row.text:
        raise InputError('it has no moves. Write "" for the empty board.')
    return cell


def _is_blank(content: str) -> bool:
    content = "".join(content.split())
    if content.strip(_SEPARATORS + '"'):
        return bool(_RULE.search(content)) and not content.strip(_SEPARATORS + "-=_*`+:")
    return content.count('""') != 1  # one pair of quotes is a cell that was left empty on purpose


def _lines_in_row(lines: list[str], separator: str) -> int:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        next(reader)
    except csv.Error:  # with this separator, the quote is never closed
        return 1
    return reader.line_num
