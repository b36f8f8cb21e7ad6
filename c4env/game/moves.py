"""Move strings (`4453`, 1-based) and move arrays (0-based int8, padded with -1)."""

from collections.abc import Iterable

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.bitboard import after_move, is_over, landing_cell, shape_of
from c4env.game.board import Board
from c4env.runtime.kernels import Array, kernel


def format_moves(columns: Iterable[int]) -> str:
    return "".join(str(column + 1) for column in columns if column >= 0)


def parse_moves(text: str, board: Board, *, live: bool = False) -> tuple[Array, Array]:
    """The move array of a legal game and its position `[own, occupied]`. With `live`, the game must not be over."""
    if not isinstance(text, str):
        raise InputError(f"A move string is text such as '4453', not {shown(text)}.")
    digits = text.strip()
    if len(digits) > board.cells:
        raise InputError(f"{shown(digits)} has {len(digits):,} moves, but a {board} board has {board.cells} cells.")
    moves = np.full(board.cells, -1, np.int8)
    for ply, digit in enumerate(digits):
        if not "1" <= digit <= str(board.columns):
            raise InputError(
                f"Move {ply + 1} of {shown(digits)} is {digit!r}. A move is one digit from 1 to {board.columns}."
            )
        moves[ply] = int(digit) - 1
    bits = np.zeros(2, np.int64)
    played, over = _replay(board.code, moves, bits)
    if played < len(digits):
        fault = "comes after the game has ended" if over else f"is in column {digits[played]}, which is full"
        raise InputError(f"Move {played + 1} of {shown(digits)} {fault}. The legal part is '{digits[:played]}'.")
    if live and over:
        raise InputError(f"The game {shown(digits)} is already over. Give a position with a move left to play.")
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
