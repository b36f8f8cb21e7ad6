"""A task in a new Python process, which has imported the user's modules and reports how far it has got."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from c4env.errors import InputError
from c4train.sweeps.user_code import UserCode

OnShare = Callable[[float], object]  # takes the share of a task that is done, from 0 to 1
Task = Callable[[OnShare], object]

_REPORT_SECONDS = 0.5


def run_in_process(task: Task, code: UserCode, scratch: Path, threads: int, hear: OnShare) -> str | None:
    """Returns why the task failed, if it did. `hear` is called twice a second, and stops the task by raising."""
    order, errors = scratch / "order.pickle", scratch / "errors.txt"
    order.write_bytes(pickle.dumps((task, code)))
    with (
        errors.open("wb") as error_file,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, order.absolute()],
            cwd=scratch,
            env=os.environ | {"C4_THREADS": str(threads), "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=error_file,
            start_new_session=True,  # Ctrl-C is for the client to handle
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                if line.strip().isdigit():
                    hear(int(line) / _Reporter.WHOLE)
        except BaseException:
            process.kill()
            process.wait()
            raise
    if process.returncode == 0:
        return None
    last_words = errors.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
    return last_words or f"its process ended with status {process.returncode}"


@dataclass
class _Reporter:
    """Writes to the parent's pipe, and ends this process when the parent has gone.

    Reading from a pipe would show that too, but on Windows a pending read stops libraries from loading.
    """

    WHOLE = 10**9

    pipe: int
    share: float = 0.0

    def note(self, share: float) -> None:
        self.share = share

    def keep_reporting(self) -> NoReturn:
        try:
            while True:
                os.write(self.pipe, b"%d\n" % round(self.share * self.WHOLE))
                time.sleep(_REPORT_SECONDS)
        except OSError:
            os._exit(1)


def _main(order: Path) -> None:
    reporter = _Reporter(os.dup(1))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what the user's code prints must not pass for a report
    threading.Thread(target=reporter.keep_reporting, daemon=True).start()
    task, code = pickle.loads(order.read_bytes())
    try:
        code.load(order.parent / "code")
        task(reporter.note)
    except InputError as error:
        sys.exit(" ".join(str(error).splitlines()))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
