"""c4's side of the process in which a program runs, and the watch on its time, its memory and its children."""

import json
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sized
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import psutil

from c4env.errors import PlayerError, RefereeError
from c4env.runtime.reaper import entrust, reap
from c4env.runtime.threads import check_time, is_time_up

MAX_PROCESSES = 32  # of a program, beside one for each of its copies
_START_SECONDS = 120
_GLANCE_SECONDS = 0.05  # between looks at the clock and the memory
_CENSUS = 8  # glances between searches for children, which read every process of the machine
_LONGEST_LINE = 2**20


@dataclass
class _Watch:
    """A pipe can't be read with a timeout on every system, so a thread ends the process instead."""

    megabytes: float
    copies: int = 1  # the most that have been alive at once. Each has the `megabytes`
    deadline: float = inf
    context: Context | None = None  # has the command's time limit
    used: float = 0.0  # the larger of the shares of its memory and of its processes
    is_late: bool = False
    excess: str = ""  # the limit for which it was ended
    is_over: bool = False  # the process has been ended, and its id may be another's

    def run(self, pid: int) -> None:
        family: list[psutil.Process] = []
        for glance in count(1):
            time.sleep(_GLANCE_SECONDS)
            if self.is_over:
                return
            with suppress(psutil.Error):
                family = family or [psutil.Process(pid)]
                family[1:] = family[0].children(recursive=True) if glance % _CENSUS == 0 else family[1:]
            sizes, context = list(filter(None, map(_megabytes, family))), self.context
            shares = {
                f"{self.megabytes:,g} MB of memory": sum(sizes) / self.megabytes / self.copies,
                f"{MAX_PROCESSES} processes": (len(sizes) - self.copies) / MAX_PROCESSES,
            }
            self.used, self.excess = max(shares.values()), next((key for key in shares if shares[key] > 1), "")
            self.is_late = time.monotonic() > self.deadline or (context is not None and context.run(is_time_up))
            if self.is_late or self.excess:
                reap(pid)
                return


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return process.memory_info().rss / 2**20
    return 0


class Process:
    """It runs `guest.py`, which is given the `setup`. `copies` are those of the program that are alive."""

    def __init__(
        self, setup: dict[str, Any], environment: dict[str, str], prints: bool, megabytes: float, copies: Sized
    ) -> None:
        self.owner, self._watch, self._copies = os.getpid(), _Watch(megabytes), copies
        try:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("guest.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if prints else subprocess.DEVNULL,
                cwd=setup["folder"],
                env=environment,
                start_new_session=True,  # Ctrl-C is for c4 to handle
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            entrust(self._popen.pid)
            self.end = weakref.finalize(self, _end, self._popen, self.owner, self._watch)
            threading.Thread(target=self._watch.run, args=(self._popen.pid,), daemon=True).start()
            if self.exchange(setup, _START_SECONDS, is_limited=False) is None:
                raise TimeoutError(f"It took over {_START_SECONDS} seconds.")
        except (OSError, PlayerError) as error:  # none of the program has run yet
            raise RefereeError(f"c4 can't start a process for a program. {error}") from error

    def is_usable(self) -> bool:
        """What ended games have left behind is cleared by a new process, before it can cost a later game."""
        is_cluttered = self._watch.used > 0.5 and not len(self._copies)
        return self.owner == os.getpid() and not self._watch.is_late and not is_cluttered

    def exchange(self, request: object, seconds: float, is_limited: bool = True) -> dict[str, Any] | None:
        """The guest's answer, or None if there is none within `seconds`."""
        popen, watch = self._popen, self._watch
        assert popen.stdin and popen.stdout
        watch.copies = max(watch.copies, len(self._copies))
        watch.deadline, watch.context = time.monotonic() + seconds, copy_context() if is_limited else None
        try:
            popen.stdin.write(json.dumps(request).encode() + b"\n")
            popen.stdin.flush()
            return dict(json.loads(popen.stdout.readline(_LONGEST_LINE)))
        except (OSError, ValueError, TypeError):
            if watch.excess:
                raise PlayerError("error", f"It went past its limit of {watch.excess}.") from None
            if watch.is_late:
                check_time()
                return None
            with suppress(subprocess.TimeoutExpired):
                popen.wait(1)
            raise PlayerError("error", f"Its process ended, with the status {popen.returncode}.") from None
        finally:
            watch.deadline, watch.context = inf, None


def _end(popen: "subprocess.Popen[bytes]", owner: int, watch: _Watch) -> None:
    watch.is_over = True
    if owner == os.getpid():  # a forked child leaves its parent's processes alone
        with suppress(OSError), popen:
            reap(popen.pid)
