"""Fills, gathers and joins the rows of large arrays on every thread, where NumPy would use one."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike

from c4env.runtime.kernels import Array
from c4env.runtime.threads import split

_GRAIN = 2**22  # bytes that are worth a thread of their own


def full(shape: tuple[int, ...], value: float, dtype: DTypeLike) -> Array:
    """`np.full`."""
    out = np.empty(shape, dtype)
    split(lambda start, stop: out[start:stop].fill(value), len(out), _grain(out))
    return out


def _copy(out: Array, array: Array) -> None:
    split(lambda start, stop: np.copyto(out[start:stop], array[start:stop]), len(out), _grain(out))


def take(array: Array, rows: Array) -> Array:
    """`array[rows]`, for a flat array of indices."""
    out = np.empty((len(rows), *array.shape[1:]), array.dtype)

    def work(start: int, stop: int) -> None:
        some = rows[start:stop]  # `take` is the quicker, but would first copy the whole of a strided array
        out[start:stop] = array.take(some, axis=0) if array.flags.c_contiguous else array[some]

    split(work, len(out), max(1, _grain(out) // 4))  # scattered rows cost more than their size says
    return out


def join(arrays: Sequence[Array]) -> Array:
    """`np.concatenate`."""
    ends = list(accumulate(map(len, arrays)))
    out = np.empty((ends[-1], *arrays[0].shape[1:]), np.result_type(*{array.dtype for array in arrays}))
    for array, end in zip(arrays, ends, strict=True):
        if array.shape[1:] != out.shape[1:]:
            raise ValueError(f"Can't join rows of the shapes {out.shape[1:]} and {array.shape[1:]}.")
        _copy(out[end - len(array) : end], array)
    return out


def _grain(array: Array) -> int:
    return 1 + _GRAIN // max(1, array.itemsize * math.prod(array.shape[1:]))
