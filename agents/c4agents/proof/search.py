"""Exhaustive search for whether a move keeps a win or a draw.

An n-tuple network's values order the moves, so the search mostly follows the agent's own play against every defence.
The order, the table and the threads change only its speed: each answer is a fact of the game.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from c4agents.learners.ntuple.network import Network, empty_places, move_output
from c4agents.learners.ntuple.patterns import locate
from c4agents.solver.table import UNBOUNDED, bucket_of, look_up, lower_bound, new_table, remember, upper_bound
from c4env.bitboard import (
    Bits,
    Shape,
    after_move,
    central_column,
    column_cells,
    landing_cell,
    safe_moves,
    shape_of,
    shared_key,
    winning_moves,
)
from c4env.chance import scrambled
from c4env.kernels import Array, inline, kernel
from c4env.machine import count_bits, load, prefetch, store
from c4env.positions import Positions
from c4env.threads import supervise, thread_count

_PART = 2048  # moves that a thread takes at once
_CLAIMS = 2**12
_SHARED_CELLS = 16  # with fewer empty cells than this, a position is not worth sharing among threads
_ORDERED_CELLS = 8  # ... nor its moves worth valuing
_RANK, _CELL, _HASH = range(3)  # the fields of a move
_PUT_OFF = 2**50  # lowers the rank of a move that another thread has in hand


class _Search(NamedTuple):
    """One thread's view of a search. The table and the claims are addresses, since threads share them."""

    table: int
    shift: int
    claims: int  # words that hold the hashes of the positions that are being searched
    moves: Array  # (plies, columns, 3): the untried moves along the current line
    places: Array  # (2, readings)
    nodes: Array  # (1,)
    halt: Array


class Judge:
    """It remembers what it has proven, in up to `memory_mb`."""

    def __init__(self, network: Network, memory_mb: int, tick: Callable[[int], object]) -> None:
        """`tick` is called now and then with the number of positions searched."""
        self._network, self._tick = network, tick
        self._table, self._shift = new_table(memory_mb)
        self._nodes = np.zeros((thread_count(), 16), np.int64)  # a cache line apart

    def searched(self) -> int:
        return int(self._nodes.sum())

    def keeps(self, positions: Positions, columns: Array, goal: int) -> Array:
        """(n,) bool: whether the mover can still force at least `goal`, 1 or 0, once it has played its column."""
        board, answers, claims = positions.board, np.zeros(len(positions), np.bool_), np.zeros(_CLAIMS, np.int64)
        unfinished = dict.fromkeys(range(0, len(positions), _PART))
        untaken = iter(list(unfinished))

        def work(thread: int, halt: Array) -> None:
            """A thread that finds no part left joins the search of another's."""
            moves, places = np.empty((board.cells, board.columns, 3), np.int64), empty_places(self._network, 2)
            shared = (self._table.ctypes.data, self._shift, claims.ctypes.data)
            search = _Search(*shared, moves, places, self._nodes[thread], halt)
            while not halt[0] and (left := list(unfinished)):
                start = next(untaken, left[0])
                part = slice(start, start + _PART)
                _judge(board.code, positions.bits[part], columns[part], goal, self._network, search, answers[part])
                unfinished.pop(start, None)
            halt[0] = 1

        supervise(work, len(self._nodes), lambda: self._tick(self.searched()))
        return answers


@inline
def _known(hashed: int, goal: int, search: _Search) -> int:
    """1 if the table says that the mover reaches `goal`, -1 if it says that it doesn't, and otherwise 0."""
    word = look_up(bucket_of(search.table, search.shift, hashed), hashed)
    return 1 if lower_bound(word) >= goal else -1 if upper_bound(word) < goal else 0


@inline
def _list_moves(own: Bits, occupied: Bits, safe: Bits, goal: int, shape: Shape, search: _Search) -> int:
    """Note the moves whose result is open, central ones first. Returns their number, or -1 if one reaches `goal`."""
    moves, count = search.moves[count_bits(occupied)], 0
    for rank in range(shape.columns):
        cell = safe & column_cells(central_column(rank, shape), shape)
        if cell:
            theirs, after = after_move(own, occupied, cell)
            if not safe_moves(theirs, after, shape):
                return -1
            hashed = scrambled(shared_key(theirs, after, shape))
            prefetch(bucket_of(search.table, search.shift, hashed))
            moves[count, _CELL], moves[count, _HASH] = cell, hashed
            count += 1
    still_open = 0
    for move in range(count):
        known = _known(moves[move, _HASH], 1 - goal, search)
        if known < 0:
            return -1
        moves[still_open, _CELL], moves[still_open, _HASH] = moves[move, _CELL], moves[move, _HASH]
        moves[still_open, _RANK] = -move
        still_open += known == 0
    return still_open


@inline
def _value_moves(own: Bits, occupied: Bits, moves: Array, shape: Shape, network: Network, places: Array) -> None:
    locate(network.patterns, own, occupied, places[0])
    for move in moves:
        move[_RANK] += 16 * move_output(network, own, occupied, move[_CELL], shape, places[0], places[1])


@inline
def _best_move(moves: Array) -> int:
    best = 0
    for move in range(1, len(moves)):
        best = move if moves[move, _RANK] > moves[best, _RANK] else best
    return best


@kernel
def _reaches(own: Bits, occupied: Bits, goal: int, shape: Shape, network: Network, search: _Search) -> bool:
    """Whether the mover, who has no win in one, can force at least `goal`. After a halt the answer means nothing."""
    empty, safe = shape.cells - count_bits(occupied), safe_moves(own, occupied, shape)
    if empty <= 1 or not safe:
        return goal <= 0 and (empty == 0 or safe != 0)
    if count_bits(safe) == 1:
        theirs, after = after_move(own, occupied, safe)
        return not _reaches(theirs, after, 1 - goal, shape, network, search)
    hashed = scrambled(shared_key(own, occupied, shape))
    known = _known(hashed, goal, search)
    if known or search.halt[0]:
        return known > 0

    nodes_before, search.nodes[0] = search.nodes[0], search.nodes[0] + 1
    moves, count = search.moves[count_bits(occupied)], _list_moves(own, occupied, safe, goal, shape, search)
    if count > 1 and empty >= _ORDERED_CELLS:
        _value_moves(own, occupied, moves[:count], shape, network, search.places)
    reached, may_put_off = count < 0, False  # the first move is the likeliest to settle it, so every thread tries that
    while count > 0 and not reached:
        move = moves[_best_move(moves[:count])]
        claim = search.claims + 8 * (move[_HASH] & (_CLAIMS - 1))
        if may_put_off and load(claim) == move[_HASH] and move[_RANK] > -_PUT_OFF // 2:
            move[_RANK] -= _PUT_OFF
            continue
        if may_put_off:
            store(claim, move[_HASH])
        theirs, after = after_move(own, occupied, move[_CELL])
        reached = not _reaches(theirs, after, 1 - goal, shape, network, search)
        if may_put_off:
            store(claim, 0)
        count, may_put_off = count - 1, empty >= _SHARED_CELLS
        for field in range(3):
            move[field] = moves[count, field]

    if not search.halt[0]:
        lower, upper = (goal, UNBOUNDED) if reached else (-UNBOUNDED, goal - 1)
        remember(
            bucket_of(search.table, search.shift, hashed), hashed, lower, upper, -1, search.nodes[0] - nodes_before
        )
    return reached


@kernel
def _judge(
    code: int, bits: Array, columns: Array, goal: int, network: Network, search: _Search, answers: Array
) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        cell = landing_cell(occupied, columns[i], shape)
        keeps = (cell & winning_moves(own, occupied, shape)) != 0
        if not keeps and cell & safe_moves(own, occupied, shape):
            theirs, after = after_move(own, occupied, cell)
            keeps = not _reaches(theirs, after, 1 - goal, shape, network, search)
        if search.halt[0]:
            return
        answers[i] = keeps
