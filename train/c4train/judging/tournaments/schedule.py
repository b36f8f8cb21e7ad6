"""Runs a tournament's jobs. Those whose work is done in submissions' own processes go side by side, one a core."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from c4env.runtime.threads import obey, thread_count

_PATIENCE = 5  # seconds that jobs are given to stop


@dataclass(frozen=True)
class Job:
    work: Callable[[], Any]
    players: frozenset[int] = frozenset()  # none of them is in two jobs at once
    is_apart: bool = False


def run_jobs(jobs: Sequence[Job], finish: Callable[[int, Any], object]) -> None:
    """`finish` is given each job's index and result, on this thread. Ctrl-C, or an error in a job, stops them all."""
    for index, job in enumerate(jobs):
        if not job.is_apart:
            finish(index, job.work())
    waiting = [index for index, job in enumerate(jobs) if job.is_apart]
    running: dict[int, threading.Thread] = {}
    results: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()
    called_off = threading.Event()

    def work(index: int) -> None:
        obey(called_off)
        try:
            results.put((index, jobs[index].work(), None))
        except BaseException as error:
            results.put((index, None, error))

    try:
        while waiting or running:
            busy = {player for index in running for player in jobs[index].players}
            free = (index for index in waiting if busy.isdisjoint(jobs[index].players))
            if len(running) < thread_count() and (index := next(free, -1)) >= 0:
                waiting.remove(index)
                thread = threading.Thread(target=work, args=(index,), daemon=True)
                thread.start()
                running[index] = thread
                continue
            with suppress(Empty):
                index, result, error = results.get(timeout=0.2)  # on Windows, Ctrl-C doesn't end a wait
                del running[index]
                if error:
                    raise error
                finish(index, result)
    finally:
        called_off.set()
        deadline = time.monotonic() + _PATIENCE
        for thread in running.values():
            thread.join(max(0, deadline - time.monotonic()))
