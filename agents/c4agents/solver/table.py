"""The transposition table: proven bounds on scores, in buckets of two entries that threads share without waiting.

A position's key is hashed one to one. The hash's top bits choose the bucket and an entry's word keeps the other 44, so
with at least 2**20 buckets a match is the very position and never a collision.

    | rest of the hash: 44 | work: 4 | best column + 1: 4 | upper bound: 6 | lower bound: 6 |

On a wide board a bound takes 7 bits and the hash 128, so a word can't vouch for itself. There the bucket also has each
entry's whole hash, and a lock that keeps the two together. A thread that finds it locked does without the bucket.

    | word | word | low word of each hash | high word of each hash | lock | unused |
"""

import numpy as np

from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.lanes import cache_aligned
from c4env.runtime.machine import leading_zeros, load, shift_down, store, swap_if
from c4env.runtime.wide import high_word, low_word, word_count

MIN_MEMORY_MB = 16
UNBOUNDED = 63  # beyond every score
_LOW, _HIGH, _LOCK = 16, 32, 48  # in bytes: the first two from an entry's word, and the last from the bucket


def new_table(memory_mb: int, board: Board) -> tuple[Array, int]:
    """The largest table that fits, and the shift that turns a hash into a bucket's number."""
    size = 2 ** (memory_mb * 2**20).bit_length() // 2
    buckets = size // (16 if board.width == 64 else 64)
    return cache_aligned(np.zeros(size + 64, np.uint8))[:size], 65 - buckets.bit_length()


@inline
def bucket_of(table: int, shift: int, hashed: int) -> int:
    return table + (16 if word_count(hashed) == 1 else 64) * shift_down(low_word(hashed), shift)


@inline
def _holds(entry: int, word: int, hashed: int) -> bool:
    """Whether the `word` from the address `entry` is this position's."""
    if word_count(hashed) == 1:
        return shift_down(word ^ low_word(hashed) << 20, 20) == 0
    return load(entry + _LOW) == low_word(hashed) and load(entry + _HIGH) == high_word(hashed)


@inline
def _word_in(bucket: int, hashed: int) -> int:
    first, second = load(bucket), load(bucket + 8)
    return (first if _holds(bucket, first, hashed) else 0) or (second if _holds(bucket + 8, second, hashed) else 0)


@inline
def look_up(bucket: int, hashed: int) -> tuple[int, int, int]:
    """The position's lower bound, upper bound and best column. Without an entry they are no bounds, and -1."""
    word, bits = _word_in(bucket, hashed), 5 + word_count(hashed)
    if word_count(hashed) == 2 and word:
        word = 0
        if swap_if(bucket + _LOCK, 0, 1):
            word = _word_in(bucket, hashed)
            swap_if(bucket + _LOCK, 1, 0)
    offset, field = 1 << (bits - 1), (1 << bits) - 1  # a bound is stored as a positive number
    return (word & field) - offset, offset - (word >> bits & field), (word >> 2 * bits & 15) - 1


@inline
def remember(bucket: int, hashed: int, lower: int, upper: int, column: int, nodes: int) -> None:
    """Store bounds that took `nodes` to prove, in place of the position's old word or else the cheaper one."""
    is_wide, bits = word_count(hashed) == 2, 5 + word_count(hashed)
    if is_wide and not swap_if(bucket + _LOCK, 0, 1):
        return
    entry, first, second = bucket, load(bucket), load(bucket + 8)
    first_work, second_work = first >> 2 * bits + 4 & 15, second >> 2 * bits + 4 & 15
    work, offset = min(15, 64 - leading_zeros(nodes) >> 1), 1 << (bits - 1)
    if _holds(bucket, first, hashed):
        work = max(work, first_work)
    elif _holds(bucket + 8, second, hashed):
        entry, work = bucket + 8, max(work, second_work)
    elif second_work < first_work:
        entry = bucket + 8
    heading = (low_word(hashed) << 4 | work) << 4 | column + 1
    store(entry, (heading << bits | offset - upper) << bits | lower + offset)
    if is_wide:
        store(entry + _LOW, low_word(hashed))
        store(entry + _HIGH, high_word(hashed))
        swap_if(bucket + _LOCK, 1, 0)
