"""Runs a kernel over a batch on several threads. The result never depends on their number."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from c4env.errors import whole_number
from c4env.kernels import Array

MAX_THREADS = 256

_threads: int | None = None
_pool = ThreadPoolExecutor(MAX_THREADS, "c4")
_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class OutOfTimeError(TimeoutError):
    """A search was stopped by its time limit before it had an answer."""


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MAX_THREADS, "c4")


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
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Within the block, searches raise `OutOfTimeError` once `seconds` have passed. An outer limit still holds."""
    token = _deadline.set(_deadline.get() if seconds is None else min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    if time.monotonic() > _deadline.get():
        raise OutOfTimeError("The search reached its time limit.")


def split(work: Callable[..., object], count: int, grain: int, *arguments: object) -> None:
    """Call the quick kernel `work(start, stop, *arguments)` on parts of `range(count)` of at least `grain` items."""
    parts = 1 if count < 2 * grain else min(thread_count(), count // grain)
    if parts == 1:
        work(0, count, *arguments)
        return
    others = [_pool.submit(work, count * i // parts, count * (i + 1) // parts, *arguments) for i in range(1, parts)]
    try:
        work(0, count // parts, *arguments)
    finally:
        for other in others:
            other.result()


def split_search(work: Callable[..., object], count: int, microseconds: float, *arguments: object) -> None:
    """`split` for `work(start, stop, halt, *arguments)`, which takes about `microseconds` an item.

    The kernel polls `halt[0]`, through which Ctrl-C and time limits stop a long search.
    """
    if count * microseconds < 50_000:
        check_time()
        split(work, count, max(1, int(100 / microseconds)), np.zeros(1, np.int64), *arguments)
        return
    size = max(1, int(2_000 / microseconds))
    starts = iter(range(0, count, size))

    def worker(_: int, halt: Array) -> None:
        for start in starts:
            if halt[0]:
                return
            work(start, min(start + size, count), halt, *arguments)

    supervise(worker, min(thread_count(), count))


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
