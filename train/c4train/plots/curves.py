"""Learning curves, read from runs and sweeps."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from c4env.errors import InputError, shown, suggestion
from c4env.runtime.kernels import Array
from c4train.judging.intervals import mean_margin
from c4train.run_folders.metrics import SUMMARY, scalars, steps_of
from c4train.run_folders.run import Run

MATCHES = {"wins": ("win_rate", "win_interval"), "score": ("score", "score_interval")}  # a value and its interval
ERRORS = "evaluation/error_rate"


class Panel(NamedTuple):
    """One pair of axes: a logged metric, or one of `MATCHES` against one opponent."""

    metric: str
    opponent: str | None = None


Key = tuple[Panel, int]  # ... and the number of opening plies, which is 0 for all but matches from openings


@dataclass(frozen=True)
class Curves:
    """What is drawn in one colour. Each curve has the rows x, value, low and high; the last two may be NaN."""

    curves: dict[Key, Array]
    stages: list[tuple[float, str]]  # where the curriculum advanced, and to whom
    seeds: int = 1
    has_examples: bool = False  # then the axis of games counts those too


def run_curves(run: Run, x: str) -> Curves:
    """Every curve that the run has. `x` is `games` or `seconds`."""
    points = defaultdict(list)
    records: list[dict[str, Any]] = [record | {"games": steps_of(record)} for record in run.records()]
    for record in records:
        for key, *point in _points(record):
            points[key].append((record[x], *point))
    stages = [(record[x], " + ".join(record["opponents"])) for record in records if record["type"] == "stage"]
    return Curves(
        {key: np.array(rows).T for key, rows in points.items()},
        stages,
        has_examples=any("examples" in record for record in records),
    )


def data_note(runs: Sequence[Run]) -> str:
    """What a legend adds to the name of these runs."""
    origins = [run.origin() for run in runs]
    if not all(origin.is_complete for origin in origins):
        return " (what it has seen isn't known)"
    return " (has seen solver scores)" if any(origin.solver_scores for origin in origins) else ""


def _points(record: dict[str, Any]) -> Iterator[tuple[Key, float, float, float]]:
    for match in record.get("matches", ()):
        for metric, (value, interval) in MATCHES.items():
            low, high = match["both"][interval]
            yield (Panel(metric, match["opponent"]), match["opening_plies"]), match["both"][value], low, high
    for name, number in scalars(record):
        low, high = record["grade"]["interval"] if name == ERRORS else (np.nan, np.nan)
        yield (Panel(name), 0), number, low, high


def across_seeds(runs: list[Curves]) -> Curves:
    """The mean of several runs of one setting, with its 95% interval across them.

    Runs that end by the clock or at a score differ in length. They are averaged as far as all of them have come, and
    then at their last points.
    """
    runs = [run for run in runs if run.curves]
    if len(runs) < 2:
        return runs[0] if runs else Curves({}, [])
    curves = {}
    for key in [key for key in runs[0].curves if all(key in run.curves for run in runs)]:
        points = [*range(min(run.curves[key].shape[1] for run in runs) - 1), -1]
        xs, values, low, high = np.array([run.curves[key][:, points] for run in runs]).transpose(1, 0, 2)
        mean, margin = values.mean(axis=0), mean_margin(values, np.nan_to_num((high - low).mean(axis=0) / 2))
        curves[key] = np.array([xs.mean(axis=0), mean, mean - margin, mean + margin])
    stages = [
        (float(np.mean([x for x, _ in marks])), marks[0][1])
        for marks in zip(*(run.stages for run in runs), strict=False)
    ]
    return Curves(curves, stages, len(runs), runs[0].has_examples)


def choose_panels(names: Sequence[str], drawn: Sequence[Curves]) -> list[Panel]:
    """The panels that the metrics' `names` ask for. `wins` or `score` alone brings the error rate along."""
    panels = list(dict.fromkeys(panel for curves in drawn for panel, _ in curves.curves))
    metrics = [_full_name(name, {panel.metric for panel in panels}) for name in names]
    metrics += [ERRORS] if all(metric in MATCHES for metric in metrics) else []
    return [panel for metric in dict.fromkeys(metrics) for panel in panels if panel.metric == metric]


def _full_name(name: str, metrics: Collection[str]) -> str:
    """A metric goes by its whole name or by an ending that no other has, in any letter case."""
    typed = name.strip().lower()
    plain = [metric for metric in metrics if not metric.startswith(SUMMARY)]
    found = (
        [metric for metric in metrics if metric.lower() == typed]
        or [metric for metric in plain if metric.lower() == f"learner/{typed}"]
        or [metric for metric in plain if metric.lower().endswith(f"/{typed}")]
        or [metric for metric in plain if metric.lower().endswith(f"_{typed}")]
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"Several metrics end in {shown(name)}: {', '.join(sorted(found)[:6])}. Give the whole name.")
    advice = suggestion(name, [metric for metric in plain if "_vs_" not in metric])
    raise InputError(f"There is no metric {shown(name)}. {advice} `c4 metrics` also lists those for each opponent.")


def smoothed(values: Array, weight: float) -> Array:
    """TensorBoard's smoothing: a running mean in which each step back counts `weight` times as much."""
    out, total, count = np.empty(len(values)), 0.0, 0.0
    for index, value in enumerate(values):
        total, count = weight * total + value, weight * count + 1
        out[index] = total / count
    return out
