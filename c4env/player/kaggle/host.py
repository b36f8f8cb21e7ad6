"""The process in which one submission runs. It starts when it is needed, and again after it has been ended."""

import json
import os
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

import psutil

from c4env.errors import PlayerError
from c4env.player.kaggle.archives import MainFile
from c4env.runtime.reaper import entrust, reap
from c4env.runtime.threads import check_time, is_time_up

MEMORY_MB = 1200  # when all submissions' processes take more, idle ones make way for a new one
_START_SECONDS = 120
_GLANCE_SECONDS = 0.1  # between looks at the clock

_hosts: "weakref.WeakSet[Host]" = weakref.WeakSet()
_hosts_lock = threading.Lock()


class Host:
    def __init__(self, path: Path, configuration: dict[str, Any]) -> None:
        self._arguments = path.absolute(), configuration
        self._main = MainFile(path)
        self._process: _Process | None = None
        self._lock = threading.Lock()
        self._ended: list[int] = []
        self.games: weakref.WeakSet[object] = weakref.WeakSet()  # while it has any, it is not idle
        with _hosts_lock:
            _hosts.add(self)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Host, self._arguments

    def end_copy(self, number: int) -> None:
        self._ended.append(number)

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any] | None:
        """The guest's answer, or None if there is none within `seconds`."""
        while not self._lock.acquire(timeout=_GLANCE_SECONDS):
            check_time()
        answer = None
        try:
            process = self._running()
            ended = [self._ended.pop() for _ in range(len(self._ended))]
            answer = process.exchange(request | {"ended": ended}, seconds)
            return answer
        finally:
            if answer is None:
                self._stop()
            self._lock.release()

    def _running(self) -> "_Process":
        if self._process is None or not self._process.is_running():
            _make_room()
            self._process, file = _Process(), str(self._main.path)
            setup = [file, self._arguments[1] | {"__raw_path__": file}, list(map(str, sys.path))]
            if self._process.exchange(setup, _START_SECONDS, is_limited=False) is None:
                raise OSError(f"A process for {file} didn't start within {_START_SECONDS} seconds.")
        return self._process

    def _stop(self) -> None:
        if self._process:
            self._process.end()
        self._process = None

    def megabytes(self) -> float:
        with suppress(psutil.Error):
            if process := self._process:
                return psutil.Process(process.pid).memory_info().rss / 2**20
        return 0

    def stop_if_idle(self) -> None:
        if not self.games and self._lock.acquire(blocking=False):
            self._stop()
            self._lock.release()


def _make_room() -> None:
    with _hosts_lock:
        hosts = list(_hosts)
    sizes = {host: host.megabytes() for host in hosts}
    for host in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if sum(sizes.values()) > MEMORY_MB:
            host.stop_if_idle()
            sizes[host] = host.megabytes()


@dataclass
class _Wait:
    """For an answer. A pipe can't be read with a timeout on every system, so a thread ends the process instead."""

    deadline: float = inf
    context: Context | None = None  # has the command's time limit
    is_late: bool = False
    is_over: bool = False  # the process has been ended, and its id may be another's


class _Process:
    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("guest.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PYTHONHASHSEED": "0"} | dict(os.environ),  # the order of a set of texts is chance too
            start_new_session=True,  # Ctrl-C is for c4 to handle
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid, self.owner, self._wait = self._popen.pid, os.getpid(), _Wait()
        entrust(self.pid)
        self.end = weakref.finalize(self, _end, self._popen, self.owner, self._wait)
        threading.Thread(target=_watch, args=(self.pid, self._wait), daemon=True).start()

    def is_running(self) -> bool:
        return self.owner == os.getpid() and not self._wait.is_late

    def exchange(self, request: object, seconds: float, is_limited: bool = True) -> dict[str, Any] | None:
        popen, wait = self._popen, self._wait
        assert popen.stdin and popen.stdout
        wait.deadline, wait.context = time.monotonic() + seconds, copy_context() if is_limited else None
        try:
            popen.stdin.write(json.dumps(request).encode() + b"\n")
            popen.stdin.flush()
            return dict(json.loads(popen.stdout.readline()))
        except (OSError, ValueError, TypeError):
            if wait.is_late:
                check_time()
                return None
            with suppress(subprocess.TimeoutExpired):
                popen.wait(1)
            raise PlayerError("error", f"Its process ended, with the status {popen.returncode}.") from None
        finally:
            wait.deadline, wait.context = inf, None


def _watch(pid: int, wait: _Wait) -> None:
    while not wait.is_over:
        context = wait.context
        if time.monotonic() > wait.deadline or (context is not None and context.run(is_time_up)):
            wait.is_late = True
            reap(pid)
            return
        time.sleep(_GLANCE_SECONDS)


def _end(popen: "subprocess.Popen[bytes]", owner: int, wait: _Wait) -> None:
    wait.is_over = True
    if owner == os.getpid():  # a forked child leaves its parent's processes alone
        with suppress(OSError), popen:
            reap(popen.pid)
