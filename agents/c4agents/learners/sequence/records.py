"""The sequence learner's table: one record for each position that it has moved to."""

import copy

import numpy as np

from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import prefetch
from c4env.runtime.splitmix import scrambled

INDEX_BYTES = 16  # a record's share of the index, at the index's emptiest
_FIRST_CAPACITY = 2**12


def record_type(board: Board) -> np.dtype[np.void]:
    return np.dtype([("key", board.dtype), ("weight", "<f8"), ("won", "<u4"), ("lost", "<u4")])


class Records:
    """Records in the order of their first game, under a hash index.

    At `limit` records, those with the fewest games are forgotten until at most half are left.
    """

    def __init__(self, limit: int, rows: Array) -> None:
        self.limit = limit
        self._hold(rows, 0)

    def used(self) -> Array:
        return self.rows[: self.count]

    def snapshot(self) -> "Records":
        """A copy for reading."""
        twin = copy.copy(self)
        twin.rows, twin.index = self.used().copy(), self.index.copy()
        return twin

    def make_room(self, more: int) -> None:
        """`more` must be at most half of the limit."""
        rows = self.used()
        if self.count + more > self.limit:
            games = rows["won"].astype(np.int64) + rows["lost"]
            self._hold(rows[np.sort(np.argsort(games, kind="stable")[-(self.limit // 2) :])], more)
        elif self.count + more > len(self.rows):
            self._hold(rows, more)

    def _hold(self, rows: Array, more: int) -> None:
        self.count = len(rows)
        capacity = max(_FIRST_CAPACITY, 1 << (self.count + more).bit_length())
        self.rows = np.zeros(min(capacity, max(self.limit, self.count)), rows.dtype)
        self.rows[: self.count] = rows
        self.index = np.zeros(2 << (len(self.rows) - 1).bit_length(), np.uint32)
        _build_index(self.index, self.rows, self.count)


# An index entry is a row's number + 1 in its low 27 bits, and 5 bits of the hash, which spare most false reads.
MAX_RECORDS = 2**27 - 1


@inline
def _tag(hashed: int) -> int:
    return hashed >> 59 & 31


@inline
def expect(index: Array, key: int) -> None:
    """Start fetching what `find` will read first."""
    prefetch(index.ctypes.data + 4 * (scrambled(key) & len(index) - 1))


@inline
def find(index: Array, rows: Array, key: int) -> tuple[int, int]:
    """The key's row, or -1, and its place in the index."""
    hashed = scrambled(key)
    place = hashed & len(index) - 1
    while index[place]:
        entry = np.int64(index[place])
        if entry >> 27 == _tag(hashed) and rows[(entry & MAX_RECORDS) - 1].key == key:
            return int(entry & MAX_RECORDS) - 1, place
        place = place + 1 & len(index) - 1
    return -1, place


@inline
def enter(index: Array, rows: Array, place: int, row: int, key: int) -> None:
    rows[row].key = key
    index[place] = _tag(scrambled(key)) << 27 | row + 1


@kernel
def _build_index(index: Array, rows: Array, count: int) -> None:
    for row in range(count):
        expect(index, rows[min(row + 16, count - 1)].key)
        enter(index, rows, find(index, rows, rows[row].key)[1], row, rows[row].key)
