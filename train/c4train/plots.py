"""Draws learning curves."""

import os
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from c4agents.storage import replacing
from c4env.errors import InputError, one_of
from c4train.curves import ERRORS, Curves, across_seeds, run_curves
from c4train.sweeps.plan import Plan
from c4train.training.run import Run

FORMATS = ("png", "svg", "pdf")
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#7f3fbf",
    "#8c6d31",
    "#7f7f7f",
)
_STYLE = {
    "font.size": 10,
    "text.parse_math": False,  # a run's name is text, whatever dollar signs it has
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "pdf.fonttype": 42,
}
_RANDOM_OPENINGS = (0, (4, 2))  # the dash pattern


def plot(
    runs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str] | None = None,
    *,
    x: str = "games",
    metric: str = "wins",
) -> Path:
    """Plot runs and sweeps, finished or live, against `games` or `time`, as `wins` or `score`. Returns the file.

    By default that is curves.png: in the folder if there is only one, and otherwise in the current directory.
    """
    folders = [Path(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    x, metric = one_of("x", x, ("games", "time")), one_of("metric", metric, ("wins", "score"))
    path = Path(out) if out else (folders[0] if len(folders) == 1 else Path()) / "curves.png"
    kind = one_of(f"The ending of {path}", path.suffix[1:], FORMATS)
    names = [folder.resolve().name for folder in folders]
    labels = names if len(set(names)) == len(names) else [str(folder) for folder in folders]
    drawn = [
        curves
        for folder, label in zip(folders, labels, strict=True)
        for curves in _read(folder, label, "games" if x == "games" else "seconds", metric)
        if curves.curves
    ]
    if not drawn:
        raise InputError("There is no evaluation to plot yet. Wait for the first, or resume the run.")
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _draw(drawn, x, metric)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            figure.savefig(file, format=kind, dpi=150, bbox_inches="tight")
    return path


def _read(folder: Path, label: str, x: str, metric: str) -> list[Curves]:
    if not Plan.exists(folder):
        return [run_curves(Run.open(folder), label, x, metric)]
    settings = Plan.load(folder).runs_by_setting(folder)
    return [
        across_seeds([run_curves(run, "", x, metric) for run in runs], name or label) for name, runs in settings.items()
    ]


def _draw(drawn: list[Curves], x: str, metric: str) -> Figure:
    panels = sorted(
        dict.fromkeys(name for curves in drawn for name, _ in curves.curves), key=lambda name: name == ERRORS
    )
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(max(6, 4 * columns), 3.3 * rows + 0.7), layout="constrained")
    for number, opponent in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        for index, curves in enumerate(drawn):
            _draw_curves(axes, curves, opponent, _COLOURS[index % len(_COLOURS)])
        _label(axes, opponent, x, metric)
    keys = [(curves.label, _COLOURS[i % len(_COLOURS)], "solid") for i, curves in enumerate(drawn)]
    starts = sorted({plies for curves in drawn for _, plies in curves.curves})
    guides = [("from the empty board", "#555555", "solid")]
    if starts[1:]:
        guides.append((f"from {' or '.join(map(str, starts[1:]))} random plies", "#555555", _RANDOM_OPENINGS))  # type: ignore[arg-type]
    if stages := {opponents for curves in drawn for _, opponents in curves.stages}:
        guides.append((f"then {stages.pop()}"[:45] if len(stages) == 1 else "next stage", "#555555", "dotted"))
    handles = [Line2D([], [], color=colour, linestyle=style) for _, colour, style in keys + guides]  # type: ignore[arg-type]
    labels = [label for label, _, _ in keys + guides]
    across = max(1, int(figure.get_figwidth() * 12 // (max(map(len, labels)) + 6)))
    figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)
    band = "across seeds" if any(curves.seeds > 1 for curves in drawn) else "on distinct games"
    figure.suptitle(
        f"Both seats together. Bands are 95% intervals {band}.", x=0.995, ha="right", size=8, color="#666666"
    )
    return figure


def _draw_curves(axes: Axes, curves: Curves, opponent: str, colour: str) -> None:
    mine = {plies: curve for (name, plies), curve in curves.curves.items() if name == opponent}
    for plies, (xs, values, low, high) in mine.items():
        axes.fill_between(xs, low, high, color=colour, alpha=0.13, linewidth=0)
        axes.plot(xs, values, color=colour, linestyle=_RANDOM_OPENINGS if plies else "solid", marker=".", markersize=4)
    for place, _ in curves.stages if mine else ():
        axes.axvline(place, color=colour, linestyle="dotted", linewidth=1)


def _label(axes: Axes, opponent: str, x: str, metric: str) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if opponent == ERRORS:
        top = max(0.06, 1.1 * axes.dataLim.y1)
        axes.set(title="Errors against perfect play", ylabel="error rate (lower is better)", ylim=(0, top))
    else:
        axes.set(title=f"Against {opponent}", ylabel="wins" if metric == "wins" else "score (a draw counts half)")
        axes.set_ylim(-0.02, 1.02)
    axes.set_xlabel("training games" if x == "games" else "training time (s)")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if x == "games":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
