"""The processes in which a sweep's runs train, on this machine or on a cluster's. A crash there costs one run.

A run travels as a *parcel*, the bytes of its folder, since a worker may share no disk with the client.
"""

import io
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol

from c4agents.learner import DivergedError
from c4env.errors import InputError
from c4env.user_code import SCRIPT, SourceFile, import_modules, user_modules
from c4train.run_folders.run import Run
from c4train.sweeps.hopeless import Bar
from c4train.training.reports import Record
from c4train.training.session import resume

OnShare = Callable[[float], object]  # takes the share of a task that is done, from 0 to 1
Task = Callable[[OnShare], object]
Outcome = tuple[bytes | None, str]  # the run's folder if it has come back, and why it failed, if it did
_REPORT_SECONDS = 0.5
_DONE = b"done\n"
_DIVERGED = "Training diverged"


@dataclass(frozen=True)
class UserCode:
    """What another process needs in order to know the names that this one does, except those from a script."""

    modules: list[str]
    files: list[SourceFile]  # as they were imported, unless they are installed
    folder: str  # the client's current one

    @classmethod
    def gather(cls) -> "UserCode":
        modules = {name: files for name, files in user_modules().items() if files and name != SCRIPT}
        files = {file.name: file for files in modules.values() for file in files if not file.is_installed()}
        return cls(list(modules), list(files.values()), str(Path.cwd()))

    def load(self, scratch: Path) -> None:
        """Import the modules. Where the client's own files are here and unchanged, they find the data beside them."""
        if os.access(self.folder, os.X_OK):
            os.chdir(self.folder)
        if all(file.is_in_place() for file in self.files):
            sys.path += dict.fromkeys(file.root for file in self.files)
        else:
            for file in self.files:
                (scratch / file.name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / file.name).write_bytes(file.content)
            sys.path.insert(0, str(scratch))
        import_modules(self.modules)


class Process:
    """A Python process that does one task after another, until one fails."""

    def __init__(self, threads: int) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"C4_THREADS": str(threads), "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,  # Ctrl-C is for the client to handle
        )

    def do(self, task: Task, code: UserCode, scratch: Path, hear: OnShare) -> str | None:
        """Returns why the task failed, if it did. `hear` is called twice a second, and stops the task by raising."""
        assert self._popen.stdin and self._popen.stdout
        with suppress(OSError):  # it has ended already, as will show
            self._popen.stdin.write(pickle.dumps((task, code, scratch)))
            self._popen.stdin.flush()
        for line in self._popen.stdout:
            if line == _DONE:
                return None
            with suppress(ValueError):
                hear(float(line))
        status, _ = self._popen.wait(), self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return last_words or f"its process ended with status {status}"

    def close(self) -> None:
        with suppress(OSError), self._errors, self._popen:
            self._popen.kill()


@dataclass(frozen=True)
class Order:
    """Train the run in `parcel`, until it ends or misses the `bar`."""

    name: str
    parcel: bytes
    code: UserCode
    threads: int
    bar: Bar | None

    def carry_out(self, hear: OnShare, idle: list[Process] | None = None) -> Outcome:
        """Of the runs that fail, only one that has diverged comes back.

        `idle` processes are used again, which spares their start. A user's code may keep a state, so it gets new ones.
        """
        process = Process(self.threads) if not idle else idle.pop()
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as ending:
            ending.callback(process.close)
            folder = Path(scratch).absolute() / "run"
            unpack(self.parcel, folder)
            failure = process.do(partial(_train, folder, self.bar), self.code, folder.parent / "code", hear)
            if idle is not None and not failure and not self.code.modules:
                ending.pop_all()
                idle.append(process)
            return None if failure and not failure.startswith(_DIVERGED) else pack(folder), failure or ""


class Workers(Protocol):
    shares: dict[str, float]  # of each run's budget, by its name

    def slots(self) -> int:
        """How many runs they can train at once."""
        ...

    def submit(self, order: Order) -> "Future[Outcome]": ...

    def close(self) -> None: ...


class LocalWorkers:
    """Each is a thread that watches over a process. They open no port."""

    def __init__(self, count: int) -> None:
        self.shares: dict[str, float] = {}
        self._count, self._pool, self._is_closed = count, ThreadPoolExecutor(count), False
        self._idle: dict[int, list[Process]] = defaultdict(list)  # by thread

    def slots(self) -> int:
        return self._count

    def submit(self, order: Order) -> "Future[Outcome]":
        def hear(share: float) -> None:
            if self._is_closed:
                raise CancelledError
            self.shares[order.name] = share

        return self._pool.submit(lambda: order.carry_out(hear, self._idle[threading.get_ident()]))

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        for process in (process for processes in self._idle.values() for process in processes):
            process.close()


def pack(folder: Path) -> bytes:
    parcel = io.BytesIO()
    with zipfile.ZipFile(parcel, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            if not path.name.startswith("."):
                archive.write(path, path.relative_to(folder))
    return parcel.getvalue()


def unpack(parcel: bytes, folder: Path) -> None:
    """Make `folder`, which appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
        archive.extractall(draft)
    draft.rename(folder)


class _Hopeless(KeyboardInterrupt):
    """Saves and stops a run, as Ctrl-C does."""


def _train(folder: Path, bar: Bar | None, report: OnShare) -> None:
    def watch(run: Run, games: int, record: Record | None) -> None:
        if bar and record and bar.is_missed(record, run.config.budget()):
            raise _Hopeless

    try:
        with suppress(_Hopeless):
            resume(folder, watch=watch, progress=lambda games, expected: report(games / expected if expected else 0.0))
    except DivergedError as error:
        sys.exit(f"{_DIVERGED}: {error.__cause__}.")


def _serve() -> None:
    orders, pipe, shares = os.fdopen(os.dup(0), "rb"), os.dup(1), deque([0.0], maxlen=1)
    for stream in (0, 1):  # the user's code must neither read an order nor print what passes for a report
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def keep_reporting() -> NoReturn:
        """A write fails once the parent has gone. On Windows, a read that waits for that stops libraries loading."""
        with suppress(OSError):
            while True:
                os.write(pipe, b"%f\n" % shares[0])
                time.sleep(_REPORT_SECONDS)
        os._exit(1)

    threading.Thread(target=keep_reporting, daemon=True).start()
    while orders.peek(1):
        task, code, scratch = pickle.load(orders)
        try:
            code.load(scratch)
            task(shares.append)
        except InputError as error:
            sys.exit(" ".join(str(error).splitlines()))
        shares.append(0.0)
        os.write(pipe, _DONE)


if __name__ == "__main__":
    _serve()
