"""The process in which one submission runs. It starts when it is needed, and again after it has been ended."""

import json
import os
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from c4env.errors import PlayerError
from c4env.player.kaggle.archives import MainFile
from c4env.runtime.reaper import entrust, reap
from c4env.runtime.threads import check_time

MEMORY_MB = 1200  # when all submissions' processes take more, idle ones make way for a new one
_START_SECONDS = 120
_GLANCE_SECONDS = 0.05  # between looks at the command's time limit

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
        if self._process is None or self._process.owner != os.getpid():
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


class _Process:
    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("guest.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"PYTHONHASHSEED": "0"} | dict(os.environ),  # the order of a set of texts is chance too
            start_new_session=True,  # Ctrl-C is for c4 to handle
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid, self.owner = self._popen.pid, os.getpid()
        entrust(self.pid)
        self.end = weakref.finalize(self, _end, self._popen, self.owner)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_read_lines, args=(self._popen.stdout, self._lines), daemon=True).start()

    def exchange(self, request: object, seconds: float, is_limited: bool = True) -> dict[str, Any] | None:
        assert self._popen.stdin
        with suppress(OSError):  # the reader will find that the process has gone
            self._popen.stdin.write(json.dumps(request).encode() + b"\n")
        deadline = time.monotonic() + seconds
        while True:
            try:
                return dict(json.loads(self._lines.get(timeout=_GLANCE_SECONDS)))
            except Empty:
                if time.monotonic() > deadline:
                    return None
                if is_limited:
                    check_time()
            except (ValueError, TypeError):
                with suppress(subprocess.TimeoutExpired):
                    self._popen.wait(1)
                raise PlayerError("error", f"Its process ended, with the status {self._popen.returncode}.") from None


def _read_lines(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    """On a thread, since Windows can't wait for a pipe with a timeout. An empty line is the end."""
    with pipe, os.fdopen(pipe.fileno(), "rb", closefd=False) as buffered:
        for line in buffered:
            lines.put(line)
    lines.put(b"")


def _end(popen: "subprocess.Popen[bytes]", owner: int) -> None:
    if owner == os.getpid():  # a forked child leaves its parent's processes alone
        reap(popen.pid)
        popen.wait()
        assert popen.stdin
        popen.stdin.close()
