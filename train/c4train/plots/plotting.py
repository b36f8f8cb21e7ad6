"""`figure` and `plot`: learning curves as a Matplotlib figure, and as a file."""

import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from c4agents.stored.storage import replacing
from c4env.errors import InputError, as_list, number, one_of
from c4train.outputs import check_output
from c4train.plots.by_setting import draw_by_setting
from c4train.plots.curves import Curves, Panel, across_seeds, choose_panels, data_note, run_curves
from c4train.plots.drawing import STYLE, Look, draw
from c4train.sources import Folders, as_paths, labelled, run_groups

FORMATS = ("png", "svg", "pdf")


def figure(
    runs: Folders,
    *,
    x: str = "games",
    metric: str | Sequence[str] = (),
    log_x: bool = False,
    log_y: bool = False,
    labels: str | Sequence[str] = (),
    title: str | None = None,
    smooth: float = 0,
) -> Figure:
    """The curves of runs and sweeps, finished or live, against `games` or `time`. If `x` is a setting that a sweep
    has varied, it shows the final results against that.

    Args:
        metric: `wins` or `score`, with a panel for each opponent, or any names in `run.metrics()`.
        labels: A text for each run, and for each setting of a sweep.
        smooth: From 0 to 0.999, as in TensorBoard.

    >>> figure(run, metric="error_rate").axes[0].get_title()
    'Errors against perfect play'
    """
    look = Look(str(x).strip().lower(), log_x, log_y, number("smooth", smooth, 0, 0.999), title)
    if look.x not in ("games", "time"):
        with matplotlib.rc_context(STYLE):
            return draw_by_setting(as_paths(runs), _as_names(metric), _as_names(labels), look)
    groups = run_groups(runs)
    if len(_as_names(labels)) == len(as_paths(runs)) > len(groups):  # a label for each run keeps seeds apart
        groups = [group for path in as_paths(runs) for group in run_groups(path)]
    names = labelled([name for name, _ in groups], _as_names(labels))
    read = [
        across_seeds([run_curves(run, "games" if look.x == "games" else "seconds") for run in g]) for _, g in groups
    ]
    drawn = [curves for curves in read if curves.curves]
    if not drawn:
        raise InputError("There is no evaluation to plot yet. Wait for the first, or resume the run.")
    panels = choose_panels(_as_names(metric) or ["wins"], drawn)
    names = [name + data_note(runs) for name, (_, runs) in zip(names, groups, strict=True)]
    legend = [name + _lacking(curves, panels) for name, curves in zip(names, read, strict=True) if curves.curves]
    with matplotlib.rc_context(STYLE):
        return draw(drawn, legend, panels, look)


def plot(runs: Folders, out: str | os.PathLike[str] | None = None, **options: Any) -> Path:
    """Save `figure(runs, **options)` as PNG, SVG or PDF, and return the file.

    By default that is curves.png: in the folder if there is only one, and otherwise in the current directory.

    >>> plot(run, "curves.pdf", x="time").name
    'curves.pdf'
    """
    folders = as_paths(runs)
    path = Path(out) if out else (folders[0] if len(folders) == 1 else Path()) / "curves.png"
    kind = one_of(f"The ending of {path}", path.suffix[1:], FORMATS)
    with matplotlib.rc_context(STYLE):
        drawing = figure(folders, **options)
        path.parent.mkdir(parents=True, exist_ok=True)
        check_output(path)
        with replacing(path) as file:
            drawing.savefig(file, format=kind, dpi=150, bbox_inches="tight")
    return path


def _lacking(curves: Curves, panels: Sequence[Panel]) -> str:
    """A note for the legend on the panels that have no curve of this run."""
    own = {panel for panel, _ in curves.curves}
    missing = [panel for panel in panels if panel not in own]
    names = (f"games against {p.opponent}" if p.opponent else p.metric.rpartition("/")[2] for p in missing)
    return f" (has no {textwrap.shorten(', '.join(dict.fromkeys(names)), 50, placeholder=' ...')})" if missing else ""


def _as_names(texts: str | Sequence[str]) -> list[str]:
    return list(map(str, as_list(texts)))
