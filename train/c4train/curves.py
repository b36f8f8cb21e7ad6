"""Learning curves, read from runs and sweeps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from c4env.kernels import Array
from c4train.judging.intervals import mean_interval
from c4train.training.run import Run

ERRORS = ""  # in place of an opponent: the curve of errors against perfect play

Key = tuple[str, int]  # an opponent and the number of opening plies


@dataclass(frozen=True)
class Curves:
    """What is drawn in one colour. Each curve has the rows x, value, low and high."""

    label: str
    curves: dict[Key, Array]
    stages: list[tuple[float, str]]  # where the curriculum advanced, and to whom
    seeds: int = 1


def run_curves(run: Run, label: str, x: str, metric: str) -> Curves:
    """`x` is a record's `games` or `seconds`, and `metric` is `wins` or `score`."""
    value, interval = ("win_rate", "win_interval") if metric == "wins" else ("score", "score_interval")
    points = defaultdict(list)
    records = run.records()
    for record in records:
        for match in record.get("matches", ()):
            both = match["both"]
            points[match["opponent"], match["opening_plies"]].append((record[x], both[value], *both[interval]))
        if record.get("grade"):
            points[ERRORS, 0].append((record[x], record["grade"]["error_rate"], *record["grade"]["interval"]))
    stages = [(record[x], " + ".join(record["opponents"])) for record in records if record["type"] == "stage"]
    return Curves(label, {key: np.array(rows).T for key, rows in points.items()}, stages)


def across_seeds(runs: list[Curves], label: str) -> Curves:
    """The mean of several runs of one setting, with its interval across them, as far as all of them have come."""
    runs = [run for run in runs if run.curves]
    if len(runs) < 2:
        return Curves(label, *((runs[0].curves, runs[0].stages) if runs else ({}, [])))
    curves = {}
    for key in runs[0].curves:
        length = min(run.curves[key].shape[1] for run in runs)
        xs, values = np.array([run.curves[key][:2, :length] for run in runs]).transpose(1, 2, 0)
        bands = np.array([mean_interval(seeds) for seeds in values.tolist()]).T
        curves[key] = np.vstack([xs.mean(axis=1), values.mean(axis=1), bands])
    stages = [
        (float(np.mean([x for x, _ in marks])), marks[0][1])
        for marks in zip(*(run.stages for run in runs), strict=False)
    ]
    return Curves(label, curves, stages, len(runs))
