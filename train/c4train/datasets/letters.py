"""Moves written as letters (`ddec`), or as cells with move numbers (`1. d1 d2 2. e1 c1`), as game sites print them."""

import re

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import DIGITS, LETTERS, column_marks, has_letters

_FROM_DIGITS = str.maketrans(DIGITS, LETTERS[: len(DIGITS)])
_MOVE = r"(?:\d{1,2}[.)] *+)?[a-l]\d{0,2}+"
_GAME = re.compile(rf"(?:{_MOVE}(?:[ ,\t]++{_MOVE})++|(?:{_MOVE})++)(?: ++(?:1-0|0-1|1/2-1/2|\*))?", re.IGNORECASE)
_GAME_WITH_NUMBERS = re.compile(rf"\s*+({_GAME.pattern})(?=(?:[\s,;|][^a-z]*+)?$)", re.IGNORECASE)
_MOVE_NUMBER = re.compile(r"(?<![a-z\d])\d{1,2}[.)]|(?:1-0|0-1|1/2-1/2|\*)$")
_CELL = re.compile(r"([a-z])(\d*)")


def is_lettered(text: str) -> bool:
    return text.isascii() and (text.isalpha() or bool(_GAME.fullmatch(text)))


def from_letters(text: str, board: Board) -> str:
    """The move string of a text that `is_lettered`. A cell's row must be the one on which its disc lands."""
    cells = _cells(text)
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


def as_letters(moves: str) -> str:
    return moves.translate(_FROM_DIGITS)


def closed_up(line: str) -> str:
    """A line that starts with a lettered game and has only numbers after it, with that game as one word."""
    game = _GAME_WITH_NUMBERS.match(line)
    if not game:
        return line
    return "".join(map("".join, _cells(game[1]))) + line[game.end() :]


def share_of_columns(word: str, board: Board) -> float:
    """How much of a word is letters that name a column, perhaps each with its row."""
    letters = [letter for letter, _ in _cells(word)] if word.isalnum() and word[0].isalpha() else []
    return sum(letter in LETTERS[: board.columns] for letter in letters) / max(len(letters), 1)


def _cells(text: str) -> list[tuple[str, str]]:
    """Each move's letter, and its row or nothing."""
    return _CELL.findall(_MOVE_NUMBER.sub(" ", text.lower()))
