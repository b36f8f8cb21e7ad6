"""What the commands do that print a report, a table or a path, or that start a game."""

import inspect
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import c4train
from c4agents.stored.storage import write_text
from c4env.errors import require_extra
from c4train.cli.display import in_colour, note, print_json, print_report, progress_bar, typed
from c4train.cli.options import UsageError
from c4train.outputs import check_output
from c4train.tables import csv_text


def reported(name: str, /, form: str = "text", **options: Any) -> Any:
    """Call one of `c4train`'s functions, and print its report."""
    function = getattr(c4train, name)
    parameters = inspect.signature(function).parameters
    if missing := [key for key, each in parameters.items() if each.default is each.empty and key not in options]:
        raise UsageError(f"This command needs --{missing[0]}.")
    try:
        with progress_bar("Working") as bar:
            report = function(**options, **({"progress": bar} if "progress" in parameters else {}))
    except (KeyboardInterrupt, OSError) as stop:
        if isinstance(stop, KeyboardInterrupt):
            note("Stopped, and not finished.")
        if partial := getattr(stop, "result", None):
            print_report(partial, form)
        raise
    print_report(report, form)
    return report


def exploit(**options: Any) -> None:
    found = reported("exploit", **options)
    if found.lines and "form" not in options:
        other_board = "" if found.board == "7x6" else f" --board {found.board}"
        print(f"\nTo play on from a line yourself, run  c4 web {typed(found.player)}{other_board}  and open its link:")
        print("\n".join(f"  {line.link}" for line in found.lines))


def prove(**options: Any) -> int:
    return 0 if reported("prove", **options).proven else 1


def metrics(runs: list[str], out: Path | None = None, form: str = "csv") -> None:

    check_output(out)
    table = c4train.read_metrics(runs)
    text = csv_text(list(table.columns), table.itertuples(index=False))
    if out:
        write_text(out, text)
    print_json(table.to_dict("records")) if form == "json" else print(f"{out}\n" if out else text, end="")


def plot(runs: list[str], metric: list[str] | None = None, form: str = "text", **options: Any) -> None:
    more = [name for name in runs[1:] if metric and not Path(name).exists()]  # b, in `--metric a b`
    path = c4train.plot([name for name in runs if name not in more], metric=[*(metric or ()), *more], **options)
    print_json({"plot": str(path)}) if form == "json" else print(path)


def play(**options: Any) -> None:
    from c4train.play.terminal import play_in_terminal

    defaults: dict[str, Any] = {"player": None, "seat": "first", "board": None, "learn": None, "seed": None}
    play_in_terminal(**defaults | options, colour=in_colour())


def web(players: Sequence[str] = (), port: int = 8000, learn: Path | None = None, board: str | None = None) -> None:

    require_extra("web", "starlette", "uvicorn")
    from c4train.play.server import serve

    if serve(players, port, learn, lambda address: print(f"Open {address}  (Ctrl-C stops it)", flush=True), board):
        sys.stdout.flush()
        os._exit(0)  # an ordinary exit would wait for a search that nobody needs any more
