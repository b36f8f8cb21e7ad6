"""A pool of threads that wait inside a kernel, and share the parts of another without ever taking the GIL.

Each time that two threads meet at the GIL, one of them sleeps, and a core can take 100 microseconds to wake. That is
longer than most jobs. The pool does one job at a time, and a job never waits for a thread that hasn't begun.
The benchmark `pools` shows what it gains over Python's own pool.
"""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from threading import Lock, Thread
from types import FunctionType
from typing import Any

import numpy as np
from numba import types

from c4env.runtime.kernel_calls import RAISED, address_of, call, pack
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import count_up, load, store, swap_if

MAX_THREADS = 256
_FEW_CALLS = 200  # of a kernel. In so many, the pool saves less than it takes to compile the kernel's leader
# A row of the roster for each member, and one for the job. No two rows share a cache line.
_ROW = 16
_STATE, _WAKE, _DONE = range(3)  # a member's state, and the locks at which it waits for the caller and the other way
_ENTRY, _ADDRESS, _PACKED, _PARTS, _EDGES, _RESULTS, _NEXT = range(7)
_JOB = 0
_RESTING, _CALLED, _WORKING, _EXCUSED = range(4)  # an excused member was called, but the job ended before it woke
_TRIES = 5000  # at a lock before sleeping: about 100 microseconds, in which the next job of a burst comes

# Python's own locks, which need no GIL and exist on every system.
_new_lock = types.ExternalFunction("PyThread_allocate_lock", types.int64())
_acquire = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.int64, types.intc))
_release = types.ExternalFunction("PyThread_release_lock", types.void(types.int64))


class _Pool:
    def __init__(self) -> None:
        self.roster, self.size, self.in_use = np.zeros((MAX_THREADS, _ROW), np.int64), 1, Lock()

    def grow(self, size: int) -> None:
        """The caller counts as the first member."""
        while self.size < size:
            member = self.size
            self.roster[member] = 0
            _serve(self.roster, member)  # only compiles it, which a fork must not catch a member doing
            _enrol(self.roster[member])
            self.size += 1
            Thread(target=_serve, args=(self.roster, member), name="c4-kernels", daemon=True).start()


_pool = _Pool()
_calls: Counter[Any] = Counter()


def _renew_pool() -> None:
    global _pool
    _pool = _Pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pool)  # a forked child has none of its parent's threads


def share_kernel(work: Any, edges: list[int], threads: int, arguments: tuple[object, ...]) -> list[int] | None:
    """The result of `work(start, stop, *arguments)` for each part between two `edges`, from up to `threads` threads.

    It does nothing and returns None if the pool is busy, can't carry the kernel's result, or isn't worth it yet.
    """
    _calls[work] += 1
    pool, address = _pool, _calls[work] > _FEW_CALLS and address_of(work, arguments)
    if not address or pool.in_use.locked():
        return None
    results = np.zeros(len(edges) - 1, np.int64)
    with pool.in_use:
        pool.grow(threads)
        _leader(work)(pool.roster, threads, address, np.array(edges, np.int64), results, arguments)
    found = results.tolist()
    if RAISED in found:
        part = found.index(RAISED)
        raise RuntimeError(
            f"The kernel {work.__name__} raised an error on items {edges[part]} to {edges[part + 1] - 1}. "
            "With C4_THREADS=1, the error itself is shown."
        )
    return found


@cache
def _leader(work: Any) -> Callable[..., None]:
    """A copy of `_lead` for each kernel: a shared one's cache would name every kernel's types, and import them all."""
    function = FunctionType(_lead.__code__, _lead.__globals__)
    function.__qualname__ = f"lead_{work.__module__}_{work.__name__}".replace(".", "_")
    return kernel(function)


def _lead(roster: Array, threads: int, address: int, edges: Array, results: Array, arguments: Any) -> None:
    entry, packed = pack(arguments)
    _run(roster, threads, entry, address, packed, edges, results)


@kernel
def _run(roster: Array, threads: int, entry: int, address: int, packed: int, edges: Array, results: Array) -> None:
    job = roster[_JOB]
    job[_ENTRY], job[_ADDRESS], job[_PACKED], job[_NEXT] = entry, address, packed, 0
    job[_PARTS], job[_EDGES], job[_RESULTS] = len(results), edges.ctypes.data, results.ctypes.data
    for member in range(1, threads):
        if not _change(roster[member], _EXCUSED, _CALLED):  # an excused member is waking already
            _change(roster[member], _RESTING, _CALLED)
            _release(roster[member, _WAKE])
    _take_parts(job)
    for member in range(1, threads):
        if not _change(roster[member], _CALLED, _EXCUSED):
            _wait_at(roster[member, _DONE])


@kernel
def _serve(roster: Array, member: int) -> None:
    row = roster[member]
    while row[_WAKE]:  # for ever, once it is enrolled
        _wait_at(row[_WAKE])
        while not _change(row, _EXCUSED, _RESTING):
            if _change(row, _CALLED, _WORKING):
                _take_parts(roster[_JOB])
                _change(row, _WORKING, _RESTING)
                _release(row[_DONE])
                break


@kernel
def _enrol(row: Array) -> None:
    for field in (_WAKE, _DONE):
        row[field] = _new_lock()
        _acquire(row[field], np.intc(1))


@inline
def _take_parts(job: Array) -> None:
    part = count_up(job[_NEXT:].ctypes.data)
    while part < job[_PARTS]:
        start, stop = load(job[_EDGES] + 8 * part), load(job[_EDGES] + 8 * part + 8)
        result = call(job[_ENTRY], job[_ADDRESS], job[_PACKED], start, stop)
        store(job[_RESULTS] + 8 * part, result)
        if result == RAISED:
            return
        part = count_up(job[_NEXT:].ctypes.data)


@inline
def _change(row: Array, old: int, new: int) -> bool:
    return swap_if(row[_STATE:].ctypes.data, old, new)


@inline
def _wait_at(lock: int) -> None:
    for _ in range(_TRIES):
        if _acquire(lock, np.intc(0)):
            return
    _acquire(lock, np.intc(1))
