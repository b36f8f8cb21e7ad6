"""How a game is written: digits (`4453`), letters (`ddec`) or cells (`1. d1 d2 2. e1 c1`)."""

import re

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import DIGITS, LETTERS, as_marks, column_marks, from_numbers, has_letters

PADDING = " \t\n\"'="  # round a cell. Spreadsheets mark text as '4453 or ="4453"
RESULT = r"(?:1-0|0-1|1/2-1/2)"
SPREADSHEET_ERROR = r"#(?:N/[AD]|NV|[¡¿]?[A-ZÀ-Ü/0]{3,12}[!?])(?=\"?\s*(?:$|[;|,\d-]))"
MISSING = re.compile(rf"(?i:\??|n/?a|nan|null|none)|{SPREADSHEET_ERROR}")
WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,40})(?:\.0*|,0+)?")
FORMATTED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+|\d{1,3}(?:[.,'\u2019]\d{3})+(?:[.,]00)?")

_SPREADSHEET_DIGITS = 15  # a spreadsheet turns the digits after these into zeros
_FLOAT_DIGITS = 16  # a move string of up to so many digits is exact as a float
_ROUNDED = re.compile(rf"[1-9]{{{_SPREADSHEET_DIGITS}}}0+")
_EXPONENT = re.compile(r"(\d)[.,]?(\d*)[Ee]\+(\d{1,2})")
_SPACED = re.compile(r"\d(?: +\d)+")
_MOVE = r"(?:\d{1,2}[.)] *+)?[a-l]\d{0,2}+"
_GAME = rf"(?:{_MOVE}(?:[ ,\t]++{_MOVE})++|(?:{_MOVE})++)(?: ++(?:{RESULT}|\*))?"
_LETTERED = re.compile(rf"[a-z]+|{_GAME}", re.IGNORECASE | re.ASCII)
_LETTERED_BEFORE_NUMBERS = re.compile(rf"\s*+({_GAME})(?=(?:[\s,;|][^a-z]*+)?$)", re.IGNORECASE)
_CELL = re.compile(r"([a-z])(\d*)")


def typed_moves(moves: str, board: Board, zero_based: bool = False) -> str:
    """The move string for a MOVES argument, which is digits, letters or cells."""
    if isinstance(moves, str) and _LETTERED.fullmatch(moves.strip()):
        return _from_letters(moves.strip(), board)
    if not zero_based:
        return as_marks(moves, board)
    if has_letters(board):
        return from_numbers(moves.strip(), board, 0)
    if moves.strip().strip("012345678"[: board.columns]):
        raise InputError(f"{shown(moves)} is not a game. With --zero-based, a move is from 0 to {board.columns - 1}.")
    return moves.strip().translate(str.maketrans("012345678", DIGITS))


def move_string(cell: str, board: Board, zero_based: bool = False) -> str:
    """The move string for a table's cell, which a spreadsheet may have changed. It may still be an illegal game."""
    cell = cell.strip(PADDING)
    digits = _digits(cell.replace(" ", "") if _SPACED.fullmatch(cell) and not has_letters(board) else cell)
    is_number = FORMATTED_NUMBER.fullmatch(cell) or WHOLE_NUMBER.fullmatch(cell)
    if (is_number and not digits) or (_ROUNDED.fullmatch(cell) and not zero_based):
        raise InputError(f"a spreadsheet has turned its moves into the number {shown(cell)}. Format them as text.")
    if cell and MISSING.fullmatch(cell):
        raise InputError(f"it has {shown(cell)} in place of its moves. Fill them in, or delete the line.")
    if digits and not zero_based and "0" in (digits.replace("10", "") if has_letters(board) else digits):
        raise InputError(
            f"{shown(digits)} has a 0. Columns are 1 to {board.columns}, or 0 to {board.columns - 1} with --zero-based."
        )
    return typed_moves(digits or cell, board, zero_based)


def closed_up(line: str) -> str:
    """A line that starts with a lettered game and has only numbers after it, with that game as one word."""
    game = _LETTERED_BEFORE_NUMBERS.match(line)
    return "".join(map("".join, _CELL.findall(game[1].lower()))) + line[game.end() :] if game else line


def _from_letters(text: str, board: Board) -> str:
    """The move string for letters or cells. A cell's row must be the one on which its disc lands."""
    cells = _CELL.findall(text.lower())
    letters, last = "".join(letter for letter, _ in cells), LETTERS[board.columns - 1]
    for ply, (letter, row) in enumerate(cells[: board.cells]):
        if letter > last:
            digit = "" if has_letters(board) else f"one digit from 1 to {board.columns}, or "
            raise InputError(
                f"Move {ply + 1} of {shown(text)} is {letter!r}. A move is {digit}one letter from a to {last}."
            )
        if row and int(row) != (landing := letters.count(letter, 0, ply + 1)):
            raise InputError(
                f"Move {ply + 1} of {shown(text)} is {letter}{row}, but its disc lands on {letter}{landing}. Rows "
                "count from 1 at the bottom."
            )
    return letters.translate(str.maketrans(LETTERS[: board.columns], column_marks(board.columns)))


def _digits(cell: str) -> str | None:
    """`4453` from `4453.0` or `4.453E+03`. None for other text, or a number that may have been rounded."""
    if cell.isdecimal():
        return cell
    if (number := _EXPONENT.fullmatch(cell)) and len(number[2]) == int(number[3]) < _SPREADSHEET_DIGITS:
        return number[1] + number[2]
    number = None if FORMATTED_NUMBER.fullmatch(cell) else WHOLE_NUMBER.fullmatch(cell)
    return number[1] if number and len(number[1]) <= _FLOAT_DIGITS else None
