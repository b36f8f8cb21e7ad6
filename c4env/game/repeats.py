"""Finds the positions that a batch holds several times, so that each is worked on once."""

import numpy as np

from c4env.game.bitboard import position_key
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.splitmix import scrambled
from c4env.runtime.threads import split

_GRAIN = 2048  # rows of scores that are worth a thread of their own


def without_repeats(positions: Positions) -> tuple[Positions, Array]:
    """The different positions in the order in which they first come, and where each of those given is among them."""
    bits = positions.bits
    distinct, copies = np.empty(bits.shape, bits.dtype), np.empty(len(bits), np.int64)
    table = np.zeros(2 << (len(bits) - 1).bit_length(), np.int32)  # at most half full
    return Positions(positions.board, distinct[: _merge(bits, table, distinct, copies)]), copies


def with_repeats(scores: Array, copies: Array) -> Array:
    """`scores[copies]` for (n, columns) floats, on every thread."""
    out = np.empty((len(copies), scores.shape[1]))
    split(_copy_rows, len(copies), _GRAIN, scores, copies, out)
    return out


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
def _copy_rows(start: int, stop: int, scores: Array, copies: Array, out: Array) -> None:
    for i in range(start, stop):
        for column in range(scores.shape[1]):
            out[i, column] = scores[copies[i], column]
