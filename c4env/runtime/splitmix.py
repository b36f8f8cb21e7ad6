"""Hashes and random numbers inside kernels (SplitMix64). A stream's whole state is one int64."""

from c4env.runtime.kernels import inline
from c4env.runtime.machine import shift_down, wrapping_add, wrapping_multiply
from c4env.runtime.wide import high_word, low_word

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_SECOND = 0x94D049BB133111EB - 2**64


@inline
def scrambled(bits: int) -> int:
    """An int64 hash of a number of either width. No two inputs with the same `high_word` share a result."""
    bits = low_word(bits) ^ wrapping_multiply(high_word(bits), _GOLDEN)
    bits = wrapping_multiply(bits ^ shift_down(bits, 30), _FIRST)
    bits = wrapping_multiply(bits ^ shift_down(bits, 27), _SECOND)
    return bits ^ shift_down(bits, 31)


@inline
def next_draw(stream: int) -> tuple[int, float]:
    """The stream's next state, and a uniform number in [0, 1)."""
    stream = wrapping_add(stream, _GOLDEN)
    return stream, shift_down(scrambled(stream), 11) * 2.0**-53
