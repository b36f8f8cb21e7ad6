"""The `c4` command. Each command parses, calls one library function and prints.

Commands import the library when they run, so that `--help` and the quick commands start quickly.
"""

import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from c4train.cli import judging, playing, solving, training

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)

for panel, commands in {
    "Train": (training.train, training.sweep, training.plot),
    "Judge": (judging.eval, judging.grade, judging.tournament, judging.move),
    "Solve": (solving.solve, solving.book, solving.positions),
    "Play": (playing.play, playing.web),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"c4env {version('c4env')}")
        raise typer.Exit


@app.callback()
def _start(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train, judge and play Connect Four agents. Start with `c4 train sequence`."""
    from c4env.kernels import on_first_compile

    on_first_compile(lambda: print("Compiling, which happens only the first time...", file=sys.stderr, flush=True))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="c4")
    except Exception as error:
        status = _exit_status(error)
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else error
        print("\n".join([f"Error: {cause}", *getattr(error, "__notes__", ())]), file=sys.stderr)
        sys.exit(status)


def _exit_status(error: Exception) -> int:
    """2 for a user's mistake, and 1 for a failure on the way. Anything else is a bug, and keeps its traceback."""
    from c4agents.learner import DivergedError
    from c4env.errors import InputError
    from c4env.threads import OutOfTimeError

    bad_paths = (FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError)
    if isinstance(error, (InputError, OutOfTimeError, *bad_paths)):
        return 2
    if isinstance(error, DivergedError | OSError | MemoryError):
        return 1
    raise error
