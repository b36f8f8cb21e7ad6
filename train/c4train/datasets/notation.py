"""How a position and its scores are written in a table's cells."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from c4agents.solver.scores import FULL, UNKNOWN, win_score
from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import DIGITS, as_marks, column_marks, from_numbers, has_letters, parse_moves
from c4train.datasets.letters import from_letters, is_lettered
from c4train.datasets.text_tables.rows import SPREADSHEET_ERROR

_SPREADSHEET_DIGITS = 15  # a spreadsheet turns the digits after these into zeros
_FLOAT_DIGITS = 16  # a move string of up to so many digits is exact as a float
_SPACED_MOVES = re.compile(r"\d(?: +\d)+")
_EXPONENT = re.compile(r"(\d)[.,]?(\d*)[Ee]\+(\d{1,2})")
_FROM_ZERO = str.maketrans("012345678", DIGITS)

WHOLE_NUMBER = re.compile(r"([+-]?[0-9]+)(?:\.0*|,0+)?")
FORMATTED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+|\d{1,3}(?:[.,'\u2019]\d{3})+(?:[.,]00)?")
MISSING = re.compile(rf"(?i:\??|n/?a|nan|null|none)|{SPREADSHEET_ERROR}")


def move_string(cell: str, board: Board, zero_based: bool) -> str:
    """The move string that a cell stands for. Whether it is a legal game is for `parse_moves` to say."""
    digits = None if has_letters(board) and _SPACED_MOVES.fullmatch(cell) else _digits(cell)
    if digits is None:
        if FORMATTED_NUMBER.fullmatch(cell) or WHOLE_NUMBER.fullmatch(cell):
            raise _spreadsheet_error(cell)
        if cell and MISSING.fullmatch(cell):
            raise InputError(f"it has {shown(cell)} in place of its moves. Fill them in, or delete the line.")
        return typed_moves(cell, board)
    if zero_based:
        return typed_moves(digits, board, zero_based)
    if _was_rounded(digits):
        raise _spreadsheet_error(cell)
    if _has_a_zero(digits, board):
        raise InputError(
            f"{shown(digits)} has a 0. Columns are 1 to {board.columns}, or 0 to {board.columns - 1} with --zero-based."
        )
    return as_marks(digits, board)


def typed_moves(moves: str, board: Board, zero_based: bool = False) -> str:
    """The move string for a MOVES argument, which is digits, letters or cells."""
    if isinstance(moves, str) and is_lettered(moves.strip()):
        return from_letters(moves.strip(), board)
    if not zero_based:
        return as_marks(moves, board)
    if has_letters(board):
        return from_numbers(moves.strip(), board, 0)
    if set(moves.strip()) - set("012345678"[: board.columns]):
        raise InputError(f"{shown(moves)} is not a game. With --zero-based, a move is from 0 to {board.columns - 1}.")
    return moves.strip().translate(_FROM_ZERO)


def check_numbering(cells: Iterable[str], board: Board, zero_based: bool, source: str, agreeing: int = 0) -> None:
    """Refuse a file that counts columns the other way. Its games that avoid the edge would be read a column off.

    `agreeing` further games use the edge that only the given way of counting has.
    """
    games = list(filter(None, map(_digits, cells)))
    last = str(board.columns)
    with_last = set() if has_letters(board) else {game for game in games if last in game}  # 12 may be two moves
    from_0 = [game for game in games if _has_a_zero(game, board) and game not in with_last and not _was_rounded(game)]
    from_1 = [game for game in games if game in with_last and "0" not in game]
    if not zero_based and from_0 and len(from_0) >= len(from_1) + agreeing:
        raise InputError(
            f"{source} seems to count columns from 0, as in {shown(from_0[0])}. If it does, add --zero-based. "
            f"If not, write each move as 1 to {board.columns}."
        )
    if zero_based and from_1 and len(from_1) >= len(from_0) + agreeing:
        raise InputError(f"{source} seems to count columns from 1, as in {shown(from_1[0])}. Leave out --zero-based.")


def read_scores(cells: list[str], moves: str, board: Board) -> list[int]:
    """The position's score and then each column's, from as many cells as are given."""
    full = [moves.count(mark) == board.rows for mark in column_marks(board.columns)]
    if not cells:
        return [UNKNOWN, *(FULL if is_full else UNKNOWN for is_full in full)]
    if len(cells) > 1 and not all(full[len(cells) - 1 :]):
        raise field_count_error(len(cells) + 1, board)
    cells = cells + [""] * (board.columns + 1 - len(cells))
    most = win_score(board.cells - len(moves))
    values = [_score(cell, most, is_full) for cell, is_full in zip(cells, [False, *full], strict=True)]
    score, best, complete = values[0], max(values[1:]), UNKNOWN not in values[1:]
    if score != UNKNOWN and (best > score or (complete and best != score)):
        raise InputError(f"its score is {score}, but its best column scores {best}.")
    return [best if complete else score, *values[1:]]


def could_be_game(cell: str, board: Board) -> bool:
    """With the columns counted from 1 or from 0."""
    for zero_based in (False, True):
        with suppress(InputError):
            parse_moves(move_string(cell, board, zero_based), board)
            return True
    return False


def could_be_score(cell: str, board: Board) -> bool:
    try:
        _score(cell, win_score(board.cells), False)
    except InputError:
        return False
    return True


def field_count_error(count: int, board: Board) -> InputError:
    return InputError(
        f"it has {count:,} fields. On {board} a line is MOVES, MOVES SCORE, or those and {board.columns} column "
        "scores, with no spaces between the moves. Other columns need a header row, such as `id,moves,score`."
    )


@lru_cache(4096)
def _score(cell: str, most: int, full: bool) -> int:
    if MISSING.fullmatch(cell) or (full and cell == "-"):
        return FULL if full else UNKNOWN
    if full:
        raise InputError(f"a full column has the score {shown(cell)}. Write - for it.")
    number = WHOLE_NUMBER.fullmatch(cell)
    if not number or abs(float(number[1])) > most:
        raise InputError(f"{shown(cell)} is not a score. Here it is a whole number from {-most} to {most}.")
    return int(float(number[1]))


def _digits(cell: str) -> str | None:
    """`4453` from `4 4 5 3`, `4453.0` or `4.453E+03`. None for other text, or a number that may have been rounded."""
    if cell.isdecimal():
        return cell
    if _SPACED_MOVES.fullmatch(cell):
        return cell.replace(" ", "")
    if (number := _EXPONENT.fullmatch(cell)) and len(number[2]) == int(number[3]) < _SPREADSHEET_DIGITS:
        return number[1] + number[2]
    number = None if FORMATTED_NUMBER.fullmatch(cell) else WHOLE_NUMBER.fullmatch(cell)
    return number[1] if number and len(number[1]) <= _FLOAT_DIGITS else None


def _has_a_zero(digits: str, board: Board) -> bool:
    """One that is no part of a column 10."""
    return "0" in (digits.replace("10", "") if has_letters(board) else digits)


def _was_rounded(digits: str) -> bool:
    return digits.find("0") == _SPREADSHEET_DIGITS and not digits[_SPREADSHEET_DIGITS:].strip("0")


def _spreadsheet_error(cell: str) -> InputError:
    return InputError(f"a spreadsheet has turned its moves into the number {shown(cell)}. Format that column as text.")
