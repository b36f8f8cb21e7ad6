"""Threads that share the parts of a short job in Python. They sleep between jobs, and no job waits for one to wake."""

import os
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

_inboxes: list[SimpleQueue[tuple["_Job", Lock]]] = []  # one for each helper, so that they all wake at once

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_inboxes.clear)  # a forked child has none of its parent's threads


def share(work: Callable[..., Any], edges: list[int], threads: int, arguments: tuple[object, ...]) -> list[Any]:
    """The result of `work(start, stop, *arguments)` for each part between two `edges`, from up to `threads` threads.

    The caller is one of them, and does every part that no helper has begun. So a job may start jobs of its own.
    """
    job, locks = _Job(work, edges, arguments), [Lock() for _ in range(threads - 1)]
    while len(_inboxes) < len(locks):
        inbox: SimpleQueue[tuple[_Job, Lock]] = SimpleQueue()
        Thread(target=_stand_by, args=(inbox,), name="c4-crew", daemon=True).start()
        _inboxes.append(inbox)
    try:
        for inbox, lock in zip(_inboxes, locks, strict=False):
            inbox.put((job, lock))
        job.take_parts()
    finally:
        job.drop_parts()
        for lock in locks:
            with lock:  # a helper holds its lock while it works
                pass
    if job.errors:
        raise job.errors[0]
    return job.results


class _Job:
    def __init__(self, work: Callable[..., Any], edges: list[int], arguments: tuple[object, ...]) -> None:
        self._work, self._edges, self._arguments = work, edges, arguments
        self._waiting = iter(range(len(edges) - 1))  # taking the next number is atomic
        self.results: list[Any] = [None] * (len(edges) - 1)
        self.errors: list[BaseException] = []

    def take_parts(self) -> None:
        for part in self._waiting:
            self.results[part] = self._work(self._edges[part], self._edges[part + 1], *self._arguments)

    def drop_parts(self) -> None:
        deque(self._waiting, maxlen=0)

    def help(self, lock: Lock) -> None:
        with lock:
            try:
                self.take_parts()
            except BaseException as error:
                self.errors.append(error)
                self.drop_parts()


def _stand_by(inbox: SimpleQueue[tuple[_Job, Lock]]) -> None:
    while True:
        _Job.help(*inbox.get())  # no variable keeps the job's arrays alive while the helper sleeps
