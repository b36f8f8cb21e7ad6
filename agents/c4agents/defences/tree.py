"""A game tree that grows a ply at a time. It keeps one layer, as the sorted keys of its distinct positions."""

import time
from collections.abc import Iterator

import numpy as np

from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    has_line,
    landing_cell,
    position_key,
    safe_moves,
    shape_of,
    shared_key,
    winning_moves,
)
from c4env.game.positions import Positions, plain_keys, positions_of
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.threads import OutOfTimeError, check_time, split

# What comes of a move.
NOT_PLAYED, GOES_ON, WINS, DRAWS, FORFEITS = range(5)

_GRAIN = 4096
_PART_SECONDS = 0.2
_MOST_AT_ONCE = 2**18
_COPIES_TO_MERGE = 2  # the parts, and the parts joined


class OutOfRoomError(MemoryError):
    """The tree has reached its limit on memory."""


LIMITS = {OutOfRoomError: "memory", OutOfTimeError: "time"}  # what can stop a walk, and its name


class Tree:
    """With `symmetric`, a position stands for its mirror image too.

    For a player that `takes_wins` in one, the tree leaves out the positions in which it has one, and those in which
    every reply gives it one.
    """

    def __init__(self, root: Positions, memory_mb: float, symmetric: bool = False, takes_wins: bool = False) -> None:
        self.root, self.board, self._room = root, root.board, memory_mb * 2**20
        self.symmetric, self._takes_wins = symmetric, takes_wins
        self._layer = root.keys() if symmetric else plain_keys(root)
        self._next: list[Array] = []
        self.depth = 0  # how many plies the layer lies below the root
        self.size = 0  # the positions that have been played from

    def frontier(self) -> Iterator[Positions]:
        """The layer, in parts that each take a moment, however slow the caller's work on them is."""
        keys, start, size = self._layer, 0, 16
        while start < len(keys):
            check_time()
            part, started = keys[start : start + size], time.monotonic()
            yield positions_of(part, self.board)
            start += len(part)
            size = min(4 * size, _MOST_AT_ONCE) if time.monotonic() - started < _PART_SECONDS else max(16, size // 2)

    def play(self, positions: Positions, moves: Array, players_turn: bool = False) -> Array:
        """Play the `moves`, (n, columns) bool, from each part of the frontier in turn. Returns what comes of each."""
        endings, keys = self._expand(positions, moves, players_turn)
        self._next += keys
        self.size += len(positions)
        if self._layer.nbytes + _COPIES_TO_MERGE * sum(part.nbytes for part in self._next) > self._room:
            raise OutOfRoomError
        return endings

    def descend(self) -> bool:
        """Go on to the next layer. Returns False if every game has ended."""
        self._layer, self._next = np.concatenate([np.empty(0, np.int64), *self._next]), []
        self._layer, self.depth = _distinct(self._layer), self.depth + 1
        return len(self._layer) > 0

    def endings(self, positions: Positions, moves: Array) -> Array:
        """What `play` would return, with no change to the tree."""
        return self._expand(positions, moves, False)[0]

    def _expand(self, positions: Positions, moves: Array, players_turn: bool) -> tuple[Array, list[Array]]:
        """What comes of the moves, and each thread's distinct keys for the next layer."""
        endings, parts = np.zeros(moves.shape, np.int8), []
        options = (self.symmetric, self._takes_wins, players_turn)

        def work(start: int, stop: int) -> None:
            rows = slice(start, stop)
            keys = np.empty(moves[rows].size, np.int64)
            count = _expand(self.board.code, positions.bits[rows], moves[rows], *options, endings[rows], keys)
            parts.append(_distinct(keys[:count]))

        split(work, len(moves), _GRAIN)
        return endings, parts


def _distinct(keys: Array) -> Array:
    keys.sort()
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]]


@inline
def _is_won_by_threats(own: Bits, occupied: Bits, players_turn: bool, shape: Shape) -> bool:
    """Whether a player that takes every win in one is sure to have one now, or after any reply."""
    if winning_moves(own, occupied, shape):
        return players_turn
    return not players_turn and not safe_moves(own, occupied, shape)


@inline
def _outcome(own: Bits, occupied: Bits, column: int, shape: Shape) -> tuple[int, Bits, Bits]:
    """What comes of a move, and the position after it."""
    cell = landing_cell(occupied, column, shape)
    own, occupied = after_move(own, occupied, cell)
    if not cell:
        return FORFEITS, own, occupied
    if has_line(own ^ occupied, shape):
        return WINS, own, occupied
    return DRAWS if occupied == shape.all_cells else GOES_ON, own, occupied


@kernel
def _expand(
    code: int, bits: Array, moves: Array, symmetric: bool, prune: bool, players_turn: bool,
    endings: Array, keys: Array,
) -> int:  # fmt: skip
    """Write what comes of the `moves`, and the next layer's keys. Returns how many keys."""
    shape = shape_of(code)
    count = 0
    for i in range(len(bits)):
        for column in range(shape.columns):
            if moves[i, column]:
                endings[i, column], own, occupied = _outcome(bits[i, 0], bits[i, 1], column, shape)
                if endings[i, column] == GOES_ON and not (
                    prune and _is_won_by_threats(own, occupied, not players_turn, shape)
                ):
                    keys[count] = shared_key(own, occupied, shape) if symmetric else position_key(own, occupied)
                    count += 1
    return count
