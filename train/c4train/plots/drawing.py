"""Draws learning curves."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from c4train.plots.curves import ERRORS, MATCHES, Curves, Panel, smoothed

STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.parse_math": False,  # a run's name is text, whatever dollar signs it has
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "pdf.fonttype": 42,
}
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #000000 #7f3fbf #8c6d31 #7f7f7f".split()  # noqa: SIM905
_GREY = "#555555"
_SHARES = ("wins", "draws", "losses", "score", "win_rate", "error_rate", "clip_fraction")  # shown in percent
_MOST_MARKERS = 60


@dataclass(frozen=True)
class Look:
    x: str  # games, time, or a setting of a sweep
    log_x: bool
    log_y: bool
    smooth: float
    title: str | None


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=90, bbox_inches="tight")
        return png.getvalue()


def new_figure(panels: int, title: str | None) -> tuple[Figure, list[Axes]]:
    columns = 2 if panels == 4 else min(3, panels)
    rows = -(-panels // columns)
    figure = _Figure(figsize=(max(6, 4 * columns), 3.3 * rows + 0.7), layout="constrained")
    if title:
        figure.suptitle(title, size=13)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]


def draw(drawn: Sequence[Curves], labels: Sequence[str], panels: Sequence[Panel], look: Look) -> Figure:
    figure, all_axes = new_figure(len(panels), look.title)
    colours = [COLOURS[index % len(COLOURS)] for index in range(len(drawn))]
    for axes, panel in zip(all_axes, panels, strict=True):
        for curves, colour in zip(drawn, colours, strict=True):
            _draw_curves(axes, curves, panel, colour, look)
        _dress_x(axes, look, any(curves.has_examples for curves in drawn))
        dress_y(axes, panel, look)
    _add_legend(figure, drawn, panels, [(label, c, "solid") for label, c in zip(labels, colours, strict=True)], look)
    return figure


def _draw_curves(axes: Axes, curves: Curves, panel: Panel, colour: str, look: Look) -> None:
    mine = {plies: curve for (its_panel, plies), curve in curves.curves.items() if its_panel == panel}
    for plies, curve in mine.items():
        xs, values, low, high = curve[:, curve[0] > 0] if look.log_x else curve
        style = "dashed" if plies else "solid"
        if look.smooth:
            axes.plot(xs, values, color=colour, linestyle=style, alpha=0.25, linewidth=0.8)
            values, low, high = (smoothed(row, look.smooth) for row in (values, low, high))
        if not np.isnan(low).all():
            low, high = np.clip([low, high], 0, 1) if _is_share(panel) else (low, high)
            axes.fill_between(xs, low, high, color=colour, alpha=0.13, linewidth=0)
        axes.plot(xs, values, color=colour, linestyle=style, marker="." if len(xs) <= _MOST_MARKERS else "", ms=4)
    for place, _ in curves.stages if mine else ():
        axes.axvline(place, color=colour, linestyle="dotted", linewidth=1)


def _dress_x(axes: Axes, look: Look, has_examples: bool) -> None:
    axes.set_xlabel("training games" + " and examples" * has_examples if look.x == "games" else "training time (s)")
    if look.log_x:
        set_log_x(axes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if look.x == "games" else "{x:g}")


def set_log_x(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(_log_ticks(*axes.get_xlim()))
    axes.xaxis.set_minor_formatter(NullFormatter())


def dress_y(axes: Axes, panel: Panel, look: Look) -> None:
    if panel.metric in MATCHES:
        axes.set(
            title=f"Against {panel.opponent}", ylabel="wins" if panel.metric == "wins" else "score (a draw counts half)"
        )
    elif panel.metric == ERRORS:
        axes.set(title="Errors against perfect play", ylabel="error rate (lower is better)")
    elif panel.metric.startswith("error_rate/"):
        axes.set(title=f"Errors in the {panel.metric.partition('/')[2]}", ylabel="error rate")
    else:
        title = panel.metric if len(panel.metric) < 40 else panel.metric.replace("/", "/\n", 1)
        axes.set(title=title, ylabel=panel.metric.rpartition("/")[2].replace("_", " "))
    if look.log_y and axes.dataLim.y1 > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(_log_ticks(*axes.get_ylim()))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if panel.metric == ERRORS:
            axes.set_ylim(0, max(0.06, 1.1 * axes.dataLim.y1))
        elif panel.metric in MATCHES:
            axes.set_ylim(-0.02, 1.02)
        elif _is_share(panel):
            axes.set_ylim(np.clip(axes.get_ylim(), -0.02, 1.02).tolist())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{100 * y:g}%" if _is_share(panel) else f"{y:,g}"))


def _log_ticks(low: float, high: float) -> LogLocator:
    """Powers of ten, and on a short axis some numbers between them."""
    return LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 7))


def _is_share(panel: Panel) -> bool:
    return panel.metric.rpartition("/")[2].endswith(_SHARES) or panel.metric.startswith(("error_rate/", "skills/"))


def _add_legend(
    figure: Figure, drawn: Sequence[Curves], panels: Sequence[Panel], keys: list[tuple[str, str, Any]], look: Look
) -> None:
    """`keys` are a label, a colour and a line style. Those that explain the styles join them."""
    shown = [(key[1], curve) for curves in drawn for key, curve in curves.curves.items() if key[0] in panels]
    notes = []
    if any(panel.metric in MATCHES for panel in panels):
        keys = [*keys, ("from the empty board", _GREY, "solid")]
        if starts := sorted({plies for plies, _ in shown if plies}):
            keys.append((f"from {' or '.join(map(str, starts))} random plies", _GREY, "dashed"))
        notes.append("Both seats together.")
    if stages := {opponents for curves in drawn for _, opponents in curves.stages}:
        keys = [*keys, (f"then {stages.pop()}"[:45] if len(stages) == 1 else "next stage", _GREY, "dotted")]
    if any(curves.seeds > 1 for curves in drawn):
        notes.append("Bands are 95% intervals across seeds.")
    elif any(not np.isnan(curve[2]).all() for _, curve in shown):
        notes.append("Bands are 95% intervals, on distinct games or positions.")
    if look.smooth:
        notes.append(f"Smoothed with weight {look.smooth:g}; the faint lines are not.")
    handles = [Line2D([], [], color=colour, linestyle=style) for _, colour, style in keys]
    labels, width = [label for label, _, _ in keys], figure.get_figwidth()
    legend = figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=max(1, int(width * 12 // (max(map(len, labels)) + 6))),
        frameon=False,
        title=textwrap.fill(" ".join(notes), int(width * 16)),
        title_fontsize=8,
    )
    legend.get_title().set_color("#666666")
