"""Results go to standard output, and progress to standard error. A user's text is never read as markup."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from c4train.tables import Report, plain

_COMPILE_SECONDS = 4
_LOG_SECONDS = 10  # between progress lines where there is no terminal to draw a bar on


def print_json(values: Any) -> None:
    print(json.dumps(plain(values), indent=2))


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def prints_aside() -> AbstractContextManager[object]:
    """For a block that may run a user's code. What that prints must not land in the result."""
    return redirect_stdout(sys.stderr)


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def print_report(report: Report, form: str) -> None:
    """`form` is text, json, csv, markdown or latex."""
    if form == "json":
        print_json(report.as_dict())
    else:
        written = {"csv": report.as_csv, "markdown": report.as_markdown, "latex": report.as_latex}
        print(written[form]() if form in written else f"{report}\n", end="")


def report_faults(skipped: Sequence[str], wrong_scores: Sequence[str] = ()) -> int:
    """Name the bad lines of a file. The rest of the work is done, but the exit status says that input was bad."""
    for title, faults in (("Skipped", skipped), ("Wrong score", wrong_scores)):
        for fault in faults[:50]:
            note(f"{title}: {fault}")
        if faults[50:]:
            note(f"{title}: {len(faults) - 50:,} more; --json lists them all.")
    return 2 if skipped or wrong_scores else 0


def typed(path: object) -> str:
    """A path as it can be pasted into this system's shell."""
    return subprocess.list2cmdline([str(path)]) if sys.platform == "win32" else shlex.quote(str(path))


class CompileNotes:
    """Call it for each function that is compiled. It says so at first, and then every few seconds."""

    def __init__(self) -> None:
        self._count, self._due = 1, 0.0

    def __call__(self) -> None:
        if time.monotonic() > self._due:
            note(f"Compiling, which happens only the first time: function {self._count}...")
            self._due = time.monotonic() + _COMPILE_SECONDS
        self._count += 1


class Bar:
    """Call it with what is done and the total, or with a new `status`, which is shown beside it."""

    def __init__(self, progress: Progress, title: str) -> None:
        self.status = ""
        self._progress, self._title = progress, title
        self._task = progress.add_task(title, total=None, status="")
        self._drawn = self._logged = time.monotonic()

    def __call__(self, done: int | str, total: int | None = None) -> None:
        if isinstance(done, str):
            self.status, done = done, 0
        now = time.monotonic()
        if now - self._drawn < 0.1:
            return
        self._drawn = now
        self._progress.update(self._task, completed=done, total=total, status=self.status)
        if self._progress.console.is_terminal:
            self._progress.start()
        elif now - self._logged > _LOG_SECONDS:
            self._logged = now
            left = self._progress.tasks[0].time_remaining
            amount = f" {done:,} of {total:,}" if total else ""
            note(f"{self._title}:{amount}" + (f", {left:.0f} s left" if left else "") + f"  {self.status}".rstrip())


@contextmanager
def progress_bar(title: str) -> Iterator[Bar]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeRemainingColumn(compact=True),
        TextColumn("{task.fields[status]}", markup=False),
    )
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    )
    try:
        with prints_aside():
            yield Bar(progress, title)
    finally:
        if progress.live.is_started:
            progress.stop()
