"""The `c4` command. Each command parses, calls one library function and prints. `commands.py` lists them.

The library is imported only when a command runs, so that `--help` starts quickly.
"""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from importlib.metadata import version
from itertools import groupby

from c4train.cli.commands import COMMANDS
from c4train.cli.options import UsageError

_INTERRUPTED = 130


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects that all stay, so looking for garbage among them is waste
    atexit.register(gc.freeze)  # and so is that at the end
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stderr = sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a terminal says which characters it can show, and a file takes all
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:  # whoever read the output has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        status = _exit_status(error)
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else error
        print(f"Error: {cause}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(status)


def run(words: list[str]) -> int:
    """Carry out a command line, and return its exit status."""
    if sys.stdout is None:
        raise UsageError("Standard output is closed. To discard it, redirect it to the null device.")
    if not words or words[0] in ("-h", "--help", "--version"):
        print(f"c4env {version('c4env')}" if words[:1] == ["--version"] else _overview())
        return 0 if words else 2
    if words[0] not in COMMANDS:
        from c4env.errors import shown, suggestion

        raise UsageError(f"There is no command {shown(words[0])}. {suggestion(words[0], COMMANDS)}")
    command = COMMANDS[words[0]]
    options = command.parse(words[1:])

    from c4env.runtime.kernels import on_compile
    from c4env.user_code import import_modules
    from c4train.cli.actions import reported
    from c4train.cli.display import CompileNotes, prints_aside, report_faults

    on_compile(CompileNotes())
    with prints_aside():
        import_modules(options.pop("imports", ()))
    module, _, function = command.action.rpartition(".")
    if module:
        return getattr(import_module(f"{__name__}.{module}"), function)(**options) or 0
    return report_faults(getattr(reported(function, **options), "skipped", ()))


def _overview() -> str:
    lines = [
        "usage: c4 COMMAND ...",
        "",
        "Train, judge and play Connect Four agents. `c4 COMMAND -h` explains a command.",
    ]
    for heading, commands in groupby(COMMANDS.values(), lambda command: command.heading):
        lines += ["", f"{heading}:", *(f"  {command.name:12}{command.summary}" for command in commands)]
    return "\n".join([*lines, "", "Example:", "  c4 train sequence"])


def _exit_status(error: Exception) -> int:
    """2 for a user's mistake, and 1 for a failure on the way. Anything else is a bug, and keeps its traceback."""
    from c4agents.learner import DivergedError
    from c4env.errors import InputError
    from c4env.runtime.threads import OutOfTimeError

    bad_paths = (FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError)
    if isinstance(error, (UsageError, InputError, OutOfTimeError, *bad_paths)):
        return 2
    if isinstance(error, DivergedError | OSError | MemoryError):
        return 1
    raise error
