"""A program in its scratch folder, with the process that runs it. That starts again after it has been ended."""

import logging
import os
import re
import shutil
import sys
import threading
import weakref
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

from c4env.errors import PlayerError, RefereeError
from c4env.game.board import Board
from c4env.player.clock import Clock
from c4env.player.faults import users_line
from c4env.player.programs import sandbox
from c4env.player.programs.hand_ins import (
    KAGGLES_FOLDER,
    copy_files,
    files_at,
    find_program,
    is_model,
    is_python,
)
from c4env.player.programs.host import Process
from c4env.runtime.reaper import ScratchFolder
from c4env.runtime.threads import check_time

_LIBRARY_SECONDS = 20  # beyond the clock, for the first load in a process, which imports the installed libraries
_GRACE = 0.5  # seconds that a late answer is waited for, which spares a new process and covers the pipes' delays
_LEAST_SPACE = 2**24  # bytes, below which a disk counts as full
_ADVICE = {
    "Permission denied": "In the sandbox, a program has only its own files, and no network.",
    "ModuleNotFoundError": "If that is a library which it may use, install it beside c4.",
    "FileNotFoundError": "It works in a copy of its folder or, as a lone file, of itself and the files that it names.",
}


@dataclass(frozen=True)
class Setting:
    """All that it takes to set a program up."""

    name: str
    board: Board
    files: dict[str, Path]
    main: str | None  # the one of `files` that is a Kaggle submission. With neither this nor a command, it is found
    command: list[str]
    clock: Clock
    megabytes: float
    is_confined: bool
    prints: bool
    replays: bool
    adapter: Path | None

    def configuration(self) -> dict[str, Any]:
        """As Kaggle gives it."""
        game = {"columns": self.board.columns, "rows": self.board.rows, "inarow": self.board.connect}
        times = {"actTimeout": self.clock.seconds, "timeout": self.clock.seconds, "agentTimeout": self.clock.overage}
        return game | times | {"episodeSteps": 1000, "runTimeout": 1200}


class Ticket:
    """The guest keeps the copy of this number for as long as the ticket lives."""

    def __init__(self, number: int) -> None:
        self.number = number


class Workplace:
    """`remarks` are the reasons for which Kaggle would refuse a program that plays here."""

    def __init__(self, setting: Setting) -> None:
        self._process: Process | None = None  # first, so that it ends before its folder is removed
        self.setting, self._scratch = setting, ScratchFolder()
        self.protections = sandbox.protections() if setting.is_confined else []
        self.remarks: set[str] = set()
        self._setup = self._furnished(self._scratch.path)
        self._lock, self._numbers = threading.Lock(), count(1)
        self._alive: weakref.WeakSet[Ticket] = weakref.WeakSet()  # those that have been used
        self._ended: list[int] = []

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Workplace, (self.setting,)

    def _furnished(self, scratch: Path) -> dict[str, Any]:
        """Copy the files in. Returns the guest's setup."""
        setting, folder = self.setting, scratch / "agent"
        copy_files(setting.files, folder)
        command, file = setting.command, folder / (setting.main or "command")
        if not command and not setting.main:
            file = find_program(folder)
            if is_model(file):
                raise PlayerError("load", f"it holds the model {file.name}, and no program. Name that file alone.")
            command = [] if is_python(file) else [str(file)]
        for source in filter(is_python, folder.rglob("*.py")):
            source.write_bytes(source.read_bytes().replace(KAGGLES_FOLDER.encode(), b"."))
        modules, folder = sandbox.packages(), file.parent
        if setting.adapter:
            copy_files(files_at(setting.adapter), scratch / "adapter")
            modules["student"], file = str(file), scratch / "adapter" / setting.adapter.name
        elif not command and file.read_bytes().startswith(BOM_UTF8):
            self._remark("its file begins with a byte order mark, which Kaggle can't read")
        return {
            "scratch": str(scratch),
            "folder": str(folder),
            "file": str(file),
            "command": command,
            "is_adapted": bool(setting.adapter),
            "configuration": setting.configuration() | {"__raw_path__": modules.get("student", str(file))},
            "modules": modules,
            "path": [str(path) for entry in sys.path if (path := Path(entry).absolute()) != Path.cwd()],
            "readable": sandbox.readable(map(Path, setting.command[:1])) if self.protections else [],
        }

    def ticket(self) -> Ticket:
        ticket = Ticket(next(self._numbers))
        weakref.finalize(ticket, self._ended.append, ticket.number)
        return ticket

    def start(self) -> Process:
        """The process, in which the program has been seen to load."""
        if self._process is None or not self._process.is_usable():
            self.stop()
            setting, seconds = self.setting, self.setting.clock.allowed + _LIBRARY_SECONDS
            variables = sandbox.environment(self._scratch.path, setting.is_confined)
            process = Process(self._setup, variables, setting.prints, setting.megabytes, self._alive)
            try:
                if (answer := process.exchange([0, 0, None, []], seconds)) is None:
                    raise PlayerError("load", f"It had not loaded after {seconds:g} s.")
                self._check(answer)
            except BaseException as error:
                process.end()
                if isinstance(error, PlayerError):
                    raise PlayerError("load", f"loading it failed. {error}") from None
                raise
            self._process = process
            self._ended.append(0)
        return self._process

    def stop(self) -> None:
        if self._process:
            self._process.end()
        self._process = None

    def close(self) -> None:
        self.stop()
        self._scratch.close()

    def ask(self, ticket: Ticket, seed: int, question: dict[str, Any], clock: Clock) -> dict[str, Any]:
        """A copy's answer, whose time is charged to the `clock`."""
        while not self._lock.acquire(timeout=0.1):
            check_time()
        answer = None
        try:
            process, ended = self.start(), [self._ended.pop() for _ in range(len(self._ended))]
            self._alive.add(ticket)
            answer = process.exchange([ticket.number, seed, question, ended], clock.allowed + _GRACE)
        finally:
            if answer is None:
                self.stop()
            self._lock.release()
        clock.charge(inf if answer is None else answer["seconds"])
        assert answer is not None
        self._check(answer)
        return answer

    def _check(self, answer: dict[str, Any]) -> None:
        """Raise the error in an answer, as the fault of the one who caused it."""
        for remark in () if self.setting.adapter else answer["remarks"]:
            self._remark(remark)
        if "error" not in answer:
            return
        scratch = self._scratch.path
        cause = re.sub(r" at 0x\w+", "", answer["error"].replace(f"{scratch}{os.sep}", ""))  # the same in every run
        cause = cause.removesuffix(": ") + users_line(answer["frames"])
        if shutil.disk_usage(scratch).free < _LEAST_SPACE:
            raise RefereeError(f"The disk that holds {scratch} is full. Make room, and give the command again.")
        files = [Path(file) for file, _ in answer["frames"] if Path(file).is_relative_to(scratch)]
        in_adapter = files and all(file.is_relative_to(scratch / "adapter") for file in files)
        if in_adapter and cause.startswith(("NameError", "ModuleNotFoundError")):
            raise RefereeError(f"The adapter {self.setting.adapter} is at fault. {cause}")
        advice = next((text for sign, text in _ADVICE.items() if sign in cause), answer["advice"])
        raise PlayerError("error", f"{cause}. {advice}" if advice else cause)

    def _remark(self, remark: str) -> None:
        self.remarks.add(remark)
        if self.setting.prints:
            _warn_once(self.setting.name, remark)


@cache
def _warn_once(name: str, remark: str) -> None:
    logging.getLogger("c4env").warning("Kaggle would refuse %s: %s.", name, remark)
