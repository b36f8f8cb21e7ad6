"""What players that score columns in a kernel have in common."""

from collections.abc import Callable

import numpy as np

from c4env.bitboard import landing_cell, position_key, sensible_moves, shape_of
from c4env.board import Board
from c4env.chance import scrambled
from c4env.kernels import Array, kernel
from c4env.player import check_board
from c4env.positions import Positions
from c4env.threads import split, split_search

WIN = 999_999.0
_WORTH_MERGING = 1.0  # microseconds a position, above which looking for repeats in a batch pays
_GRAIN = 2048  # rows of scores that are worth a thread of their own


def score_columns(
    work: Callable[..., None], board: Board, positions: Positions, microseconds: float, *settings: object
) -> Array:
    """Run `work(start, stop, halt, code, bits, scores, *settings)`, which leaves -inf in columns that it skips."""
    check_board(board, positions)
    bits, copies = positions.bits, None
    if microseconds > _WORTH_MERGING and len(bits) > 8:
        bits, copies = _distinct(bits)
    scores = np.full((len(bits), board.columns), -np.inf)
    split_search(work, len(bits), microseconds, board.code, bits, scores, *settings)
    if copies is None:
        return scores
    everyones = np.empty((len(copies), board.columns))
    split(_spread, len(copies), _GRAIN, scores, copies, everyones)
    return everyones


def _distinct(bits: Array) -> tuple[Array, Array]:
    """The different positions, and where each of those given is among them."""
    distinct, copies = np.empty(bits.shape, np.int64), np.empty(len(bits), np.int64)
    table = np.zeros(2 << (len(bits) - 1).bit_length(), np.int32)  # at most half full
    return distinct[: _merge(bits, table, distinct, copies)], copies


@kernel
def _merge(bits: Array, table: Array, distinct: Array, copies: Array) -> int:
    """Returns the number of `distinct` positions. The hash `table` has their rows, counted from 1."""
    count, last_slot = 0, len(table) - 1
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        slot = scrambled(position_key(own, occupied)) & last_slot
        while table[slot] and (distinct[table[slot] - 1, 0] != own or distinct[table[slot] - 1, 1] != occupied):
            slot = (slot + 1) & last_slot
        if not table[slot]:
            distinct[count, 0], distinct[count, 1], table[slot] = own, occupied, count + 1
            count += 1
        copies[i] = table[slot] - 1
    return count


@kernel
def _spread(start: int, stop: int, scores: Array, copies: Array, out: Array) -> None:
    for i in range(start, stop):
        for column in range(scores.shape[1]):
            out[i, column] = scores[copies[i], column]


def sensible_columns(positions: Positions) -> Array:
    """(n, columns) bool: the wins in one; failing those, the moves that don't lose at once; failing those, all."""
    out = np.empty((len(positions), positions.board.columns), np.bool_)
    _sensible(positions.board.code, positions.bits, out)
    return out


@kernel
def _sensible(code: int, bits: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        moves = sensible_moves(bits[i, 0], bits[i, 1], shape)
        for column in range(shape.columns):
            out[i, column] = moves & landing_cell(bits[i, 1], column, shape) != 0
