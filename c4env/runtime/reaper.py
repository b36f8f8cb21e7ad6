"""Ends child processes and removes scratch folders when this process ends, even if it is killed.

A second process does that, with this file as its script: a child that is stuck in compiled code can't watch its parent.
"""

import atexit
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path

import psutil

_reaper: "subprocess.Popen[bytes] | None" = None
_lock = threading.RLock()


class ScratchFolder:
    """A temporary folder that lasts until `close`, and no longer than this object or this process."""

    def __init__(self) -> None:
        self.path, owner = Path(tempfile.mkdtemp(prefix="c4-")).resolve(), os.getpid()
        entrust(folder := str(self.path))
        self.close = weakref.finalize(self, lambda: reap(folder) if owner == os.getpid() else None)


def entrust(charge: int | str) -> None:
    """`charge` is a folder, or the id of a process that was started in a new session."""
    global _reaper
    with _lock:
        if _reaper is None:
            _reaper = subprocess.Popen(
                [sys.executable, "-P", __file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        _tell(charge, True)


def reap(charge: int | str) -> None:
    """Remove the folder, or kill the process and all that it has started, now."""
    if isinstance(charge, str):
        shutil.rmtree(charge, ignore_errors=True)
    else:
        family = []
        with suppress(psutil.Error):
            family = [*psutil.Process(charge).children(recursive=True), psutil.Process(charge)]
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(charge, signal.SIGKILL)  # those whose parent has gone
    _tell(charge, False)


def _tell(charge: int | str, is_kept: bool) -> None:
    if _reaper and _reaper.stdin:
        with suppress(OSError):
            _reaper.stdin.write(json.dumps([charge, is_kept]).encode() + b"\n")


@atexit.register
def _dismiss(wait: bool = True) -> None:
    global _reaper, _lock
    reaper, _reaper, _lock = _reaper, None, threading.RLock()
    if reaper and reaper.stdin:
        reaper.stdin.close()
        if wait:
            reaper.wait()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _dismiss(wait=False))  # the pipe must close with its one owner

if __name__ == "__main__":
    charges = dict(json.loads(line) for line in sys.stdin)
    for left in reversed([charge for charge, is_kept in charges.items() if is_kept]):
        reap(left)
