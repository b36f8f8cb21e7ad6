"""The `c4` command. Each command parses, calls one library function and prints.

Commands import the library when they run, so that `--help` and the quick commands start quickly.
"""

import io
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from c4train.cli import exporting, judging, playing, proving, results, solving, training
from c4train.cli.command import GroupedHelp, add_command

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    cls=GroupedHelp,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="c4 train sequence",
)

_EXAMPLES: dict[str, dict[Callable[..., None], str]] = {
    "Train": {
        training.train: "c4 train ntuple --set stop.minutes=2 --out runs/mine",
        training.sweep: "c4 sweep sequence --vary learner.decay=0.4,0.7 --set games=300_000",
    },
    "Results": {
        results.runs: "c4 runs runs/mine",
        results.metrics: "c4 metrics runs/mine runs/other --out metrics.csv",
        results.plot: "c4 plot runs/mine runs/other --metric error_rate value_loss --log-y",
    },
    "Judge": {
        judging.eval: "c4 eval runs/mine --vs alphabeta:depth=4 --games 400",
        judging.grade: "c4 grade runs/mine:depth=5",
        judging.compare: "c4 compare runs/mine runs/other alphabeta --with depth=5 --vs lines",
        judging.tournament: "c4 tournament tactical lines alphabeta runs/mine",
        judging.review: "c4 review 4455261",
        judging.move: "c4 move master 4453",
    },
    "Prove": {
        proving.exploit: "c4 exploit champion:depth=1 --seat first",
        proving.prove: "c4 prove runs/ntuple-quick --repair perfect.npz",
    },
    "Solve": {
        solving.solve: "c4 solve 4453",
        solving.book: "c4 book --board 5x4",
    },
    "Play": {
        playing.play: "c4 play master --seat second",
        playing.web: "c4 web runs/mine --port 8000",
    },
    "Take away": {
        exporting.export: "c4 export runs/mine --out submission.py",
        exporting.positions: "c4 positions --phase end --count 100 --seed 1 --exclude-graded --out end.npz",
    },
}
for panel, examples in _EXAMPLES.items():
    for command, example in examples.items():
        add_command(app, command, panel, example)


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
    """Train, judge and play Connect Four agents. `c4 COMMAND -h` explains a command."""
    from c4env.runtime.kernels import on_first_compile

    on_first_compile(lambda: print("Compiling, which happens only the first time...", file=sys.stderr, flush=True))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stderr = sys.stderr or io.StringIO()
    if sys.stdout is None:
        print("Error: Standard output is closed. To discard it, redirect it to the null device.", file=sys.stderr)
        sys.exit(2)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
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
    from c4env.runtime.threads import OutOfTimeError

    bad_paths = (FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError)
    if isinstance(error, (InputError, OutOfTimeError, *bad_paths)):
        return 2
    if isinstance(error, DivergedError | OSError | MemoryError):
        return 1
    raise error
