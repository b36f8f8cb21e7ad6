"""Random openings, and how long they may be."""

from functools import cache

import numpy as np

from c4env.errors import InputError, whole_number
from c4env.game.board import Board
from c4env.loop import turns
from c4env.runtime.kernels import Array
from c4env.runtime.threads import split

_GRAIN = 256  # openings that are worth a thread of their own


def random_openings(board: Board, plies: Array, rng: np.random.Generator) -> Array:
    """A move array with one unfinished random game of each length in `plies`."""
    for length in np.unique(plies).tolist():
        check_opening_plies(board, length)
    moves, failed = _draw(board, plies, rng.integers(2**63, size=len(plies)), turns.ATTEMPTS)
    if failed.any():
        raise InputError(f"With {plies[failed].min()} opening plies, games end before the agent's turn. Use fewer.")
    return moves


def check_opening_plies(board: Board, plies: int) -> int:
    """Refuse an opening so long that random play hardly ever gets through it."""
    plies = whole_number(f"opening_plies on {board}", plies, 0, board.cells - 1)
    if plies >= 2 * board.connect - 1 and not _can_be_drawn(board, plies):
        raise InputError(f"Random games on {board} hardly ever last {plies} plies. Use a smaller opening_plies.")
    return plies


@cache
def _can_be_drawn(board: Board, plies: int) -> bool:
    return not _draw(board, np.full(4, plies), np.arange(4), attempts=5000)[1].any()


def _draw(board: Board, plies: Array, streams: Array, attempts: int) -> tuple[Array, Array]:
    """The moves, and which of the openings ended their game at every attempt."""
    count = len(plies)
    state, moves = turns.new_state(count, board), np.empty((count, board.cells), np.int8)
    state[:, turns.STREAM] = streams
    options = (turns.NOBODY, turns.ANY_SEAT, plies.astype(np.int8), attempts)
    split(turns.deal, count, _GRAIN, board.code, state, moves, np.arange(count), *options)
    return moves, state[:, turns.ENDING] != turns.LIVE
