"""Runs a tournament's jobs. Those whose work is done in programs' own processes go side by side."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from c4env.runtime.threads import obey, taken_from

_PATIENCE = 5  # seconds that jobs are given to stop


@dataclass(frozen=True)
class Job:
    work: Callable[[], Any]
    is_apart: bool = False


def run_jobs(jobs: Sequence[Job], finish: Callable[[int, Any], object], at_once: int) -> None:
    """`finish` is given each job's index and result, on this thread. Ctrl-C, or an error in a job, stops them all."""
    for index, job in enumerate(jobs):
        if not job.is_apart:
            finish(index, job.work())
    waiting = deque(index for index, job in enumerate(jobs) if job.is_apart)
    results: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()
    called_off, left = threading.Event(), len(waiting)

    def work() -> None:
        obey(called_off)
        for index in taken_from(waiting):
            try:
                results.put((index, jobs[index].work(), None))
            except BaseException as error:
                results.put((index, None, error))

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(at_once, left))]
    try:
        for thread in threads:
            thread.start()
        while left:
            with suppress(Empty):
                index, result, error = results.get(timeout=0.2)  # on Windows, Ctrl-C doesn't end a wait
                if error:
                    raise error
                finish(index, result)
                left -= 1
    finally:
        waiting.clear()
        called_off.set()
        deadline = time.monotonic() + _PATIENCE
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
