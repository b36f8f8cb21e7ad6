"""Many positions at once, as arrays. What doesn't pass here is read as an `Entry`, which can say what is wrong."""

from typing import NamedTuple

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN, win_score
from c4env.game.bitboard import Bits, Shape, after_move, is_over, landing_cell, shape_of
from c4env.game.board import Board
from c4env.game.moves import has_letters
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import count_bits


class Bulk(NamedTuple):
    numbers: Array  # (n,) int64: each one's place in the file
    moves: Array  # (n, cells) int8: 0-based columns, padded with -1
    scores: Array  # (n, 1 + columns) int8: the position's and then the columns'
    bits: Array  # (n, 2), as in `Positions`
    comments: dict[int, str]  # by number

    @staticmethod
    def empty(count: int, board: Board) -> "Bulk":
        moves, scores = np.empty((count, board.cells), np.int8), np.empty((count, 1 + board.columns), np.int8)
        return Bulk(np.empty(count, np.int64), moves, scores, np.empty((count, 2), board.dtype), {})

    def join(self, other: "Bulk") -> "Bulk":
        """In the order of the file."""
        numbers, moves, scores, bits = map(np.concatenate, zip(self[:4], other[:4], strict=True))
        return Bulk(numbers, moves, scores, bits, self.comments | other.comments).only(np.argsort(numbers))

    def only(self, which: Array) -> "Bulk":
        return Bulk(self.numbers[which], self.moves[which], self.scores[which], self.bits[which], self.comments)


def checked_bulk(numbers: Array, moves: Array, scores: Array, board: Board) -> Bulk:
    """Those that are legal games with scores that could be theirs. It fills in the scores that follow from others."""
    bits, is_sound = np.empty((len(moves), 2), board.dtype), np.empty(len(moves), np.bool_)
    _check(board.code, moves, scores, bits, is_sound)
    return Bulk(numbers, moves, scores, bits, {}).only(is_sound)


def move_strings(moves: Array, board: Board) -> list[str]:
    marks = np.where(moves < 0, np.int8(0), moves + np.int8(first_mark(board)))
    return list(map(bytes.decode, marks.view(f"S{board.cells}")[:, 0].tolist()))


def first_mark(board: Board, zero_based: bool = False) -> int:
    """The code of the first column's character. The other columns' follow it."""
    return ord("a") if has_letters(board) else ord("0" if zero_based else "1")


@inline
def _fits(scores: Array, occupied: Bits, shape: Shape) -> bool:
    """The rules of `read_scores`."""
    most, best, is_complete = win_score(shape.cells - count_bits(occupied)), FULL, True
    for column in range(shape.columns):
        score = scores[1 + column]
        if not landing_cell(occupied, column, shape):
            if score != FULL and score != UNKNOWN:
                return False
            scores[1 + column] = FULL
        elif score == UNKNOWN:
            is_complete = False
        elif abs(score) > most:
            return False
        else:
            best = max(best, score)
    if scores[0] == UNKNOWN:
        if is_complete and best != FULL:
            scores[0] = best
        return True
    return abs(scores[0]) <= most and (best == scores[0] if is_complete else best <= scores[0])


@kernel
def _check(code: int, moves: Array, scores: Array, bits: Array, is_sound: Array) -> None:
    shape = shape_of(code)
    for i in range(len(moves)):
        own = occupied = 0
        is_legal = True
        for ply, column in enumerate(moves[i]):
            if column != -1:
                cell = landing_cell(occupied, column, shape) if 0 <= column < shape.columns else 0
                is_legal &= cell != 0 and ply == count_bits(occupied) and not is_over(own, occupied, shape)
                own, occupied = after_move(own, occupied, cell)
        bits[i, 0], bits[i, 1] = own, occupied
        is_sound[i] = is_legal and _fits(scores[i], occupied, shape)
