"""Openings in which the game is still open. Most random ones are already decided, and those teach little."""

import numpy as np

from c4agents.learners.ntuple.network import UNIT, Network, empty_places, position_output
from c4agents.learners.ntuple.patterns import locate
from c4env.game.bitboard import after_move, column_of, pick_cell, safe_moves, shape_of
from c4env.game.board import Board
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.splitmix import next_draw
from c4env.runtime.threads import borrow, hand_back, split, thread_count

_ATTEMPTS = 20
_MOVES = 128  # room for any opening, and a gap that keeps threads off each other's cache lines
_GRAIN = 64  # openings that are worth a thread of their own


def balanced_openings(
    board: Board, network: Network, openings: Array, balance: float, rng: np.random.Generator
) -> Array:
    """Random openings as long as those given, in which nobody allows a win in one.

    One that ends with the value v is drawn again with the chance `balance * v**2`. Where every attempt fails, the
    given opening stays.
    """
    chosen, streams = openings.copy(), rng.integers(2**63, size=len(openings))
    threads = thread_count()
    scratch = np.zeros(threads, np.int64), empty_places(network, threads), np.empty((threads, _MOVES), np.int8)
    split(_redraw, len(chosen), _GRAIN, board.code, network, chosen, streams, balance, *scratch)
    return chosen


@kernel
def _redraw(
    start: int, stop: int, code: int, network: Network, openings: Array, streams: Array, balance: float,
    lent: Array, all_places: Array, all_moves: Array,
) -> None:  # fmt: skip
    shape, mine = shape_of(code), borrow(lent)
    places, moves = all_places[mine], all_moves[mine]
    for game in range(start, stop):
        opening, stream = openings[game], streams[game]
        for _ in range(_ATTEMPTS):
            own = occupied = plies = 0
            while opening[plies] >= 0:
                safe = safe_moves(own, occupied, shape)
                if not safe:
                    break
                stream, draw = next_draw(stream)
                cell = pick_cell(safe, draw)
                moves[plies], plies = column_of(cell, shape), plies + 1
                own, occupied = after_move(own, occupied, cell)
            if opening[plies] >= 0:
                continue
            locate(network.patterns, own, occupied, places)
            stream, draw = next_draw(stream)
            if draw >= balance * np.tanh(position_output(network, own, occupied, shape, places) / UNIT) ** 2:
                for ply in range(plies):
                    opening[ply] = moves[ply]
                break
    hand_back(lent, mine)
