"""A sweep's final results, drawn against one of its settings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from c4agents.settings import plain_key
from c4env.errors import InputError, shown, suggestion
from c4train.judging.intervals import mean_margin
from c4train.plots.curves import ERRORS, Curves, Panel, choose_panels, data_note, run_curves
from c4train.plots.drawing import COLOURS, Look, dress_y, new_figure, set_log_x
from c4train.run_folders.run import Run
from c4train.sources import labelled
from c4train.sweeps.plan import Plan

_STOPPED = "trials that were stopped early, as they stood"
_SCORE = "evaluation/score"

Series = dict[str, list[Curves]]  # the runs at each value of the setting


def draw_by_setting(folders: Sequence[Path], metrics: Sequence[str], labels: Sequence[str], look: Look) -> Figure:
    """A grid has a line for each combination of its other settings. A search has a dot for each trial."""
    series, is_log, trials = _read(folders, look.x)
    names = labelled(list(series), labels)
    everything = [curves for each in series.values() for runs in each.values() for curves in runs]
    if not everything:
        raise InputError("This sweep has no finished run yet.")
    panels = choose_panels([_SCORE if name.lower() == "score" else name for name in metrics or [_SCORE]], everything)
    if not metrics and any((Panel(ERRORS), 0) in curves.curves for curves in everything):
        panels.append(Panel(ERRORS))
    places = _places(list(dict.fromkeys(value for each in series.values() for value in each)))
    figure, all_axes = new_figure(len(panels), look.title)
    for axes, panel in zip(all_axes, panels, strict=True):
        for index, (name, each) in enumerate(series.items()):
            style = {"color": COLOURS[index % len(COLOURS)], "label": names[index]}
            _draw_series(
                axes, each, panel, places, name in trials, style | ({"mfc": "none"} if _STOPPED in name else {})
            )
        _dress_x(axes, places, replace(look, log_x=look.log_x or is_log))
        dress_y(axes, panel, look)
    has_bars = any(len(runs) > 1 for name, each in series.items() for runs in each.values() if name not in trials)
    note = "Results at each run's end." + " Bars are 95% intervals across seeds." * has_bars
    figure.legend(
        *all_axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        frameon=False,
        title=note,
        title_fontsize=8,
    )
    return figure


def _read(folders: Sequence[Path], name: str) -> tuple[dict[str, Series], bool, set[str]]:
    """The series by their labels, whether a search's range is logarithmic, and the labels of trials."""
    series: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    is_log, trials = False, set()
    for folder in folders:
        if not Plan.exists(folder):
            raise InputError(
                f"x can't be {shown(name)} for {folder}. Use games or time, or for a sweep one of its settings."
            )
        plan = Plan.load(folder)
        jobs = plan.trials if plan.search else plan.jobs
        key = _full_key(name, [key for job in jobs[:1] for key in job.varied()], folder)
        is_log |= bool(plan.search and isinstance(space := plan.search["space"][key], dict) and space["is_log"])
        for job in (job for job in jobs if (folder / job.folder).exists() and not getattr(job, "failure", None)):
            run, varied = Run.open(folder / job.folder), job.varied()
            value, others = varied.pop(key), ", ".join(map("=".join, varied.items()))
            own = ("trials" if run.is_finished() else _STOPPED) if plan.search else others
            label = ": ".join(filter(None, [str(folder) if len(folders) > 1 or not own else "", own]))
            label += data_note([run])
            series[label][value].append(run_curves(run, "games"))
            trials |= {label} if plan.search else set()
    return series, is_log, trials


def _full_key(name: str, keys: list[str], folder: Path) -> str:
    found = [key for key in keys if f".{plain_key(key)}".endswith(f".{plain_key(name)}")]
    if len(found) != 1:
        raise InputError(f"x can't be {shown(name)} for {folder}. {suggestion(name, [*keys, 'games', 'time'])}")
    return found[0]


def _places(values: list[str]) -> dict[str, float | str]:
    try:
        return {value: float(value) for value in values}
    except ValueError:
        return {value: value for value in values}


def _draw_series(
    axes: Axes, series: Series, panel: Panel, places: dict[str, float | str], is_scattered: bool, style: dict[str, Any]
) -> None:
    finals = {
        value: [final for curves in runs if (final := _final(curves, panel)) is not None]
        for value, runs in series.items()
    }
    is_text = any(isinstance(place, str) for place in places.values())
    values = [value for value in (places if is_text else sorted(places, key=float)) if finals.get(value)]
    if is_scattered:
        xs = [places[value] for value in values for _ in finals[value]]
        axes.plot(xs, [final for value in values for final in finals[value]], "o", ms=5, **style)
    else:
        margins = [float(mean_margin(np.array(finals[value]))) if finals[value][1:] else np.nan for value in values]
        means = [np.mean(finals[value]) for value in values]
        axes.errorbar(
            [places[v] for v in values], means, margins, fmt="o" if is_text else "o-", ms=4, capsize=3, **style
        )


def _final(curves: Curves, panel: Panel) -> float | None:
    """Against an opponent, the mean over both kinds of start."""
    ends = [curve[1, -1] for (own, _), curve in curves.curves.items() if own == panel]
    return float(np.mean(ends)) if ends else None


def _dress_x(axes: Axes, places: dict[str, float | str], look: Look) -> None:
    axes.set_xlabel(look.x)
    if all(isinstance(place, float) for place in places.values()):
        if look.log_x:
            set_log_x(axes)
        elif all(value.isdecimal() for value in places):
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.xaxis.set_major_formatter("{x:g}")
