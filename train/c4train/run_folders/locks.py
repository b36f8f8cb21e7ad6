"""Keeps two processes from writing into one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from c4env.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The right to write into a folder. The operating system holds the lock, so it dies with the process."""
    lock = FileLock(folder / ".lock", timeout=0.5)  # long enough to outlast the glance of `is_locked`
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    """Whether a process is writing into the folder."""
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that we may only read
        return False
