"""The transposition table: proven bounds on scores, in buckets of two words that threads share without locks.

A position's key is hashed one to one. The hash's top bits choose the bucket and the word keeps the other 44, so
with at least 2**20 buckets a match is the very position and never a collision.

    | rest of the hash: 44 | work: 4 | best column + 1: 4 | upper bound: 6 | lower bound: 6 |
"""

import numpy as np

from c4env.runtime.kernels import Array, inline
from c4env.runtime.machine import leading_zeros, load, shift_down, store

MIN_MEMORY_MB = 16
_DATA_BITS = 20
_OFFSET = 32  # added to a score, so that it is stored as a positive number
UNBOUNDED = 31


def new_table(memory_mb: int) -> tuple[Array, int]:
    """The largest table that fits, and the shift that turns a hash into a bucket's number."""
    bits = (memory_mb * 2**20 // 16).bit_length() - 1
    return np.zeros(2 << bits, np.int64), 64 - bits


@inline
def bucket_of(table: int, shift: int, hashed: int) -> int:
    return table + 16 * shift_down(hashed, shift)


@inline
def _matches(word: int, hashed: int) -> bool:
    return shift_down(word ^ hashed << _DATA_BITS, _DATA_BITS) == 0


@inline
def look_up(bucket: int, hashed: int) -> int:
    """The position's word, or 0."""
    first, second = load(bucket), load(bucket + 8)
    return (first if _matches(first, hashed) else 0) or (second if _matches(second, hashed) else 0)


@inline
def lower_bound(word: int) -> int:
    return (word & 63) - _OFFSET


@inline
def upper_bound(word: int) -> int:
    return _OFFSET - (word >> 6 & 63)


@inline
def best_column(word: int) -> int:
    return (word >> 12 & 15) - 1


@inline
def remember(bucket: int, hashed: int, lower: int, upper: int, column: int, nodes: int) -> None:
    """Store bounds that took `nodes` to prove, in place of the position's old word or else the cheaper one."""
    first, second = load(bucket), load(bucket + 8)
    work = min(15, 64 - leading_zeros(nodes) >> 1)
    if _matches(first, hashed):
        work = max(work, first >> 16 & 15)
    elif _matches(second, hashed):
        bucket, work = bucket + 8, max(work, second >> 16 & 15)
    elif second >> 16 & 15 < first >> 16 & 15:
        bucket += 8
    store(bucket, hashed << _DATA_BITS | work << 16 | column + 1 << 12 | _OFFSET - upper << 6 | lower + _OFFSET)
