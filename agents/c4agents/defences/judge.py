"""Finds whether a move keeps a win or a draw, by the solver's exhaustive search.

The agent's own values guide that search far into the game, so it mostly follows the agent's play against every defence,
and the table already has the answers for later plies. Each answer is a fact of the game, whatever the guide.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from c4agents.learners.ntuple.network import Network
from c4agents.solver.guide import Guide
from c4agents.solver.ordering import BUSY_WORDS
from c4agents.solver.record import NO_LIMIT, blank_search
from c4agents.solver.search import STOPPED, bound_on
from c4agents.solver.table import new_table
from c4env.game.bitboard import after_move, landing_cell, safe_moves, winning_moves
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.threads import supervise, taken_from, thread_count

_PART = 2048  # moves that a thread takes at once

_UNGUIDED_CELLS = 16  # with so few empty cells, moves are not worth valuing


class Judge:
    """It remembers what it has proven, in up to `memory_mb`."""

    def __init__(self, board: Board, network: Network, memory_mb: int, tick: Callable[[int], object]) -> None:
        """`tick` is called now and then with the number of positions searched."""
        self._searches, self._tick = blank_search(board).repeat(thread_count()), tick
        self._guide, self._busy = Guide(network, len(self._searches)), np.zeros(BUSY_WORDS, np.int64)
        self._table, shift = new_table(memory_mb, board)
        settings = {
            "table": self._table.ctypes.data,
            "table_shift": shift,
            "busy": self._busy.ctypes.data,
            "guide": self._guide.addresses,
            "guided_plies": board.cells - _UNGUIDED_CELLS,
            "mirror_plies": board.cells,  # the walk may ask about the mirror image of any position
            "node_limit": NO_LIMIT,
        }
        for field, value in settings.items():
            self._searches[field] = value

    def searched(self) -> int:
        return int(self._searches["nodes"].sum())

    def keeps(self, positions: Positions, columns: Array, goal: int) -> Array:
        """(n,) bool: whether the mover can still force at least `goal`, 1 or 0, once it has played its column."""
        answers = np.zeros(len(positions), np.bool_)
        unfinished = dict.fromkeys(range(0, len(positions), _PART))
        untaken = deque(unfinished)

        def work(thread: int, halt: Array) -> None:
            """A thread that finds no part left joins the search of another's."""
            self._searches["halt"][thread] = halt.ctypes.data
            while not halt[0] and (left := list(unfinished)):
                start = next(taken_from(untaken), left[0])
                part = slice(start, start + _PART)
                _judge(self._searches, thread, positions.bits[part], columns[part], goal, answers[part])
                unfinished.pop(start, None)
            halt[0] = 1

        supervise(work, len(self._searches), lambda: self._tick(self.searched()))
        return answers


@kernel
def _judge(searches: Array, thread: int, bits: Array, columns: Array, goal: int, answers: Array) -> None:
    s = searches[thread]
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        cell = landing_cell(occupied, columns[i], s)
        keeps = (cell & winning_moves(own, occupied, s)) != 0
        if not keeps and cell & safe_moves(own, occupied, s):
            theirs, after = after_move(own, occupied, cell)
            bound = bound_on(s, theirs, after, 1 - goal)
            if bound == STOPPED:
                return
            keeps = -bound >= goal
        answers[i] = keeps
