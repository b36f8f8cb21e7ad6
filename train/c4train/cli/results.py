"""`c4 runs`, `c4 metrics` and `c4 plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import c4train
from c4train.cli.display import print_json, print_report
from c4train.cli.options import Form, Json

_Runs = Annotated[
    list[Path], Argument(metavar="RUN...", help="Run or sweep folders, finished or live.", show_default=False)
]


def runs(
    folders: Annotated[
        list[Path] | None,
        Argument(metavar="FOLDER...", help="Runs, folders that hold runs, or checkpoints.", show_default="runs"),
    ] = None,
    form: Form = "text",
) -> None:
    """List runs with their state and latest result, and stored claims. For a single run, list its checkpoints too."""
    print_report(c4train.list_runs(folders or ()), form)


def metrics(
    runs: _Runs,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the CSV to this file.")] = None,
    json: Json = False,
) -> None:
    """Print every number that runs have logged, as CSV with the columns run, games, seconds, metric and value."""
    from c4agents.stored.storage import write_text
    from c4train.outputs import check_output
    from c4train.tables import csv_text

    check_output(out)
    table = c4train.read_metrics(runs)
    text = csv_text(list(table.columns), table.itertuples(index=False))
    if out:
        write_text(out, text)
    if json:
        print_json(table.to_dict("records"))
    else:
        print(f"{out}\n" if out else text, end="")


def plot(
    runs: _Runs,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf.", show_default="RUN/curves.png")
    ] = None,
    x: Annotated[
        str,
        Option("--x", metavar="AXIS", help="The horizontal axis: games, time, or a setting that a sweep has varied."),
    ] = "games",
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME...",
            help="`wins` or `score` against each opponent, or names from `c4 metrics`, such as value_loss.",
            show_default="wins",
        ),
    ] = None,
    log_x: Annotated[bool, Option("--log-x", help="Make the horizontal axis logarithmic.")] = False,
    log_y: Annotated[bool, Option("--log-y", help="Make the vertical axis logarithmic.")] = False,
    label: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A name in the legend. Give one for each run or setting.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="A title above the figure.")] = None,
    smooth: Annotated[float, Option(metavar="W", help="From 0 to 0.999, as in TensorBoard. Try 0.8.")] = 0,
    json: Json = False,
) -> None:
    """Plot learning curves, and print the file's path."""
    # In `--metric a b`, the parser takes b for a run.
    more = [path for path in runs[1:] if metric and not path.exists()]
    names, folders = [*(metric or ()), *(path.as_posix() for path in more)], [path for path in runs if path not in more]
    path = c4train.plot(
        folders, out, x=x, metric=names, log_x=log_x, log_y=log_y, labels=label or (), title=title, smooth=smooth
    )
    print_json({"plot": str(path)}) if json else print(path)
