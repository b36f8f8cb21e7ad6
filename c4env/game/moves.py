"""Move strings and move arrays (0-based int8, padded with -1).

A move string has one *mark* for each move: a digit from 1 (`4453`) or, on more than nine columns, a letter (`eefj`).
"""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.bitboard import after_move, is_over, landing_cell, shape_of
from c4env.game.board import Board
from c4env.runtime.kernels import Array, kernel

DIGITS, LETTERS = "123456789", "abcdefghijkl"
_NUMBERS = re.compile(r"[0-9]+(?:[\s,]+[0-9]+)*")


def has_letters(board: Board) -> bool:
    return board.columns > len(DIGITS)


def column_marks(columns: int) -> str:
    return (DIGITS if columns <= len(DIGITS) else LETTERS)[:columns]


def format_moves(columns: Iterable[int], board: Board) -> str:
    marks = column_marks(board.columns)
    return "".join(marks[column] for column in columns if column >= 0)


def as_marks(text: str, board: Board) -> str:
    """A move string as c4 writes it. Where that is in letters, it may be given in capitals or in numbers too."""
    if not isinstance(text, str):
        raise InputError(f"A move string is text such as '4453', not {shown(text)}.")
    text = text.strip()
    if not has_letters(board):
        return text
    return from_numbers(text, board, 1) if _NUMBERS.fullmatch(text) else text.lower() if text.isascii() else text


def from_numbers(text: str, board: Board, first: int) -> str:
    """The letters for columns that are counted from `first`. Run together, they must have only one reading."""
    names = {str(first + column): mark for column, mark in enumerate(column_marks(board.columns))}
    words = text.replace(",", " ").split()
    if len(words) == 1:
        words = re.findall("10|." if first else ".", text)
        if pair := next((pair for pair in pairwise(words) if "".join(pair) in names), None):
            raise InputError(
                f"On {board}, the {''.join(pair)} in {shown(text)} could be one move or two. Write the moves as "
                f"letters from a to {LETTERS[board.columns - 1]}, or put commas between them."
            )
    for ply, word in enumerate(words):
        if word not in names:
            raise InputError(
                f"Move {ply + 1} of {shown(text)} is {shown(word)}. A move is a letter from a to "
                f"{LETTERS[board.columns - 1]}, or a number from {first} to {first + board.columns - 1}."
            )
    return "".join(map(names.__getitem__, words))


def parse_moves(text: str, board: Board, *, live: bool = False) -> tuple[Array, Array]:
    """The move array of a legal game and its position `[own, occupied]`. With `live`, the game must not be over."""
    game, marks = as_marks(text, board), column_marks(board.columns)
    if len(game) > board.cells:
        raise InputError(f"{shown(game)} has {len(game):,} moves, but a {board} board has {board.cells} cells.")
    moves = np.full(board.cells, -1, np.int8)
    for ply, mark in enumerate(game):
        if mark not in marks:
            kind = "letter" if has_letters(board) else "digit"
            raise InputError(
                f"Move {ply + 1} of {shown(game)} is {mark!r}. A move is one {kind} from {marks[0]} to {marks[-1]}."
            )
        moves[ply] = marks.index(mark)
    bits = np.zeros(2, board.dtype)
    played, over = _replay(board.code, moves, bits)
    if played < len(game):
        fault = "comes after the game has ended" if over else f"is in column {game[played]}, which is full"
        raise InputError(f"Move {played + 1} of {shown(game)} {fault}. The legal part is '{game[:played]}'.")
    if live and over:
        raise InputError(f"The game {shown(game)} is already over. Give a position with a move left to play.")
    return moves, bits


@kernel
def _replay(code: int, moves: Array, bits: Array) -> tuple[int, bool]:
    """Play as far as the moves are legal. Returns how many were, and whether the game is over."""
    shape = shape_of(code)
    own = occupied = played = 0
    while not is_over(own, occupied, shape) and moves[played] >= 0:
        cell = landing_cell(occupied, moves[played], shape)
        if not cell:
            break
        own, occupied = after_move(own, occupied, cell)
        played += 1
    bits[0], bits[1] = own, occupied
    return played, is_over(own, occupied, shape)
