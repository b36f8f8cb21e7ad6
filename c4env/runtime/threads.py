"""Runs a kernel over a batch on several threads. The result never depends on their number."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from numba.extending import is_jitted

from c4env.errors import whole_number
from c4env.runtime.kernel_pool import MAX_THREADS, share_kernel
from c4env.runtime.kernels import Array, inline
from c4env.runtime.machine import swap_if

# The parts of a search, in microseconds. One that goes through Python has to wait its turn at the GIL.
_SHORTEST_PART, _SHORTEST_IN_PYTHON, _LONGEST_PART = 50, 500, 20_000
_UNWATCHED = 50_000  # how long a search may run without a look at the clock or at Ctrl-C

_threads: int | None = None
_pool = ThreadPoolExecutor(MAX_THREADS, "c4")
_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))
_called_off: ContextVar[threading.Event | None] = ContextVar("called off", default=None)


class OutOfTimeError(TimeoutError):
    """A search was stopped by its time limit before it had an answer."""


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MAX_THREADS, "c4")
    _cores.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pool)  # a forked child has none of its parent's threads


def set_threads(count: int | None) -> None:
    """Use `count` threads for batches. `None` means the variable C4_THREADS, or else every core."""
    global _threads
    _threads = None if count is None else whole_number("threads", count, 1, MAX_THREADS)


def thread_count() -> int:
    if _threads is not None:
        return _threads
    if text := os.environ.get("C4_THREADS"):
        return whole_number("C4_THREADS", int(text) if text.isdecimal() else text, 1, MAX_THREADS)
    return min(_cores(), MAX_THREADS)


@cache
def _cores() -> int:
    """Those that this process may use, which in a container is its quota."""
    from joblib import cpu_count

    return cpu_count()


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Within the block, searches raise `OutOfTimeError` once `seconds` have passed. An outer limit still holds."""
    token = _deadline.set(_deadline.get() if seconds is None else min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def obey(called_off: threading.Event) -> None:
    """From now on, this thread's time is up as soon as the event is set."""
    _called_off.set(called_off)


def is_time_up() -> bool:
    return time.monotonic() > _deadline.get() or ((event := _called_off.get()) is not None and event.is_set())


def check_time() -> None:
    if is_time_up():
        raise OutOfTimeError("The search reached its time limit.")


@contextmanager
def interrupted_at_limit() -> Iterator[None]:
    """Makes the time limit hold for Python code that never calls `check_time`, where an alarm signal can be had."""
    left = _deadline.get() - time.monotonic()
    is_free = left < 1e8 and hasattr(signal, "setitimer") and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    if not is_free or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGALRM, lambda *_: check_time())
    try:
        signal.setitimer(signal.ITIMER_REAL, max(left, 0) + 0.5, 0.5)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


def split(work: Callable[..., object], count: int, grain: int, *arguments: object) -> list[Any]:
    """Call the quick kernel `work(start, stop, *arguments)` on parts of `range(count)` of at least `grain` items.

    There is at most one part for each thread. Returns their results, if they have any, in order.
    """
    parts = 1 if count < 2 * grain else min(thread_count(), count // grain)
    if parts == 1:
        return [work(0, count, *arguments)]
    return _share(work, [count * part // parts for part in range(parts + 1)], parts, arguments)


def split_search(work: Callable[..., object], count: int, microseconds: float, *arguments: object) -> None:
    """`split` for `work(start, stop, halt, *arguments)`, which takes about `microseconds` an item.

    The kernel polls `halt[0]`, through which Ctrl-C and time limits stop a long search.
    """
    check_time()
    least, most = (max(1, int(length / microseconds)) for length in (_SHORTEST_PART, _LONGEST_PART))
    threads = 1 if count < 2 * least else min(thread_count(), count // least)
    is_short = count * microseconds < _UNWATCHED * threads
    if is_short and threads == 1:
        work(0, count, np.zeros(1, np.int64), *arguments)
        return
    if not (is_short and is_jitted(work)):
        least = max(1, int(_SHORTEST_IN_PYTHON / microseconds))
    edges = _shrinking_parts(count, threads, least, most)
    if is_short:
        _share(work, edges, threads, (np.zeros(1, np.int64), *arguments))
        return
    waiting = deque(range(len(edges) - 1))

    def worker(_: int, halt: Array) -> None:
        for part in taken_from(waiting):
            if halt[0]:
                return
            work(edges[part], edges[part + 1], halt, *arguments)

    supervise(worker, threads)


def _share(work: Callable[..., object], edges: list[int], threads: int, arguments: tuple[object, ...]) -> list[Any]:
    results = share_kernel(work, edges, threads, arguments) if is_jitted(work) else None
    return _share_in_python(work, edges, threads, arguments) if results is None else results


def _share_in_python(
    work: Callable[..., object], edges: list[int], threads: int, arguments: tuple[object, ...]
) -> list[Any]:
    """The caller does every part that no other thread has begun, so a part may split work of its own."""
    waiting = deque(range(len(edges) - 1))
    results: list[Any] = [None] * len(waiting)

    def take_parts() -> None:
        try:
            for part in taken_from(waiting):
                results[part] = work(edges[part], edges[part + 1], *arguments)
        finally:
            waiting.clear()

    helpers = [_pool.submit(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()
    return results


def taken_from(waiting: deque[int]) -> Iterator[int]:
    """This thread's share of some numbers. A deque gives each out once even with no GIL, and an iterator doesn't."""
    while True:
        try:
            number = waiting.popleft()
        except IndexError:
            return
        yield number


def _shrinking_parts(count: int, threads: int, least: int, most: int) -> list[int]:
    """Their edges. Large parts are cheap to hand out, and small ones at the end let the threads finish together."""
    edges = [0]
    while left := count - edges[-1]:
        edges.append(edges[-1] + min(left, most, max(least, left // (2 * threads))))
    return edges


def supervise(worker: Callable[[int, Array], object], threads: int, tick: Callable[[], object] | None = None) -> None:
    """Run `worker(thread, halt)` on each thread, and set `halt[0]` on Ctrl-C, an error or the time limit."""
    check_time()
    halt = np.zeros(1, np.int64)
    running = []
    try:
        for thread in range(threads):
            running.append(_pool.submit(worker, thread, halt))
        while True:
            done, waiting = wait(running, timeout=0.02)
            for future in done:
                future.result()
            if not waiting:
                return
            check_time()
            if tick:
                tick()
    finally:
        halt[0] = 1
        wait(running)


@inline
def borrow(lent: Array) -> int:
    """Which of several scratch arrays is this part's, until `hand_back`. `lent` starts with an int64 0 for each thread.

    A thread whose part raises takes no further part, so nobody waits for the array that it held.
    """
    number = 0
    while not swap_if(lent[number:].ctypes.data, 0, 1):
        number = (number + 1) % len(lent)
    return number


@inline
def hand_back(lent: Array, number: int) -> None:
    swap_if(lent[number:].ctypes.data, 1, 0)
