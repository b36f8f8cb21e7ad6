"""How a sweep scales with its workers, its client's memory with its runs, and a search beside a grid."""

import subprocess
import sys
import tempfile
from pathlib import Path

from c4train import list_runs, sweep
from c4train.config.overrides import parse_overrides
from c4train.tables import percent
from work import seconds

# The client's own memory: the processes that train are its children, and are not counted.
CLIENT = """
import sys, psutil
from c4train import sweep
folder, runs, workers, games = sys.argv[1], *map(int, sys.argv[2:])
sizes = []
result = sweep(
    "sequence", folder, seeds=runs, workers=workers, threads=1, overrides={"games": games},
    progress=lambda *_: sizes.append(psutil.Process().memory_info().rss),
)
assert not result.failures
print(max(sizes) / 2**20)
"""


def run_sweep(runs, workers, games):
    """The seconds of the whole command, and its client's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        command, peaks = [sys.executable, "-c", CLIENT, folder, str(runs), str(workers), str(games)], []
        return seconds(lambda: peaks.append(float(subprocess.check_output(command)))), peaks[0]


def on_two_workers(_):
    run_sweep(1, 1, games=1000)
    yield "Eight runs on one worker", "On two", "Times as fast"
    one, two = (run_sweep(8, workers, games=300_000)[0] for workers in (1, 2))
    yield f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}"


def short_runs(_):
    """Each trains for a second. The share of the command's time that isn't training is what a sweep costs."""
    run_sweep(1, 1, games=1000)
    with tempfile.TemporaryDirectory() as folder:
        options = ["--seeds", "40", "--set", "stop.minutes=0.0167", "--workers", "2", "--threads", "1", "--out", folder]
        whole = seconds(
            lambda: subprocess.run(
                [sys.executable, "-m", "c4train", "sweep", "sequence", *options], check=True, capture_output=True
            )
        )
        training = sum(run.seconds for run in list_runs(folder).runs) / 2
    yield "Forty runs, whole command", "Their training, over two cores", "Ratio"
    yield f"{whole:.0f} s", f"{training:.0f} s", f"{whole / training:.2f}"


def client_memory(_):
    yield "Runs", "The client's peak memory"
    for runs in (6, 24):
        yield runs, f"{run_sweep(runs, 2, games=50_000)[1]:.0f} MB"


GRID = {
    "learner.step": [0.02, 0.2, 2.0],
    "learner.trace": [0.2, 0.6, 1.0],
    "learner.exploration": [0.01, 0.07, 0.5],
    "learner.cells": [3, 5, 7],
}
RANGES = {
    "learner.step": "0.02..2:log",
    "learner.trace": "0.2..1",
    "learner.exploration": "0.01..0.5:log",
    "learner.cells": "3..7",
}
TASK = {
    "games": 30_000,
    "round_games": 512,
    "learner": {"kind": "ntuple", "patterns": 32, "cells": 3, "step": 0.02, "anneal_games": "auto"},
    "curriculum": "self",
    "openings": {"share": 0.9},
    "evaluation": {"every": 7500, "opponents": "alphabeta:depth=2", "games": 500, "grade": False},
}


def search_beside_grid(_):
    """Both try settings on one seed, and train their three best again on three more. Ten others judge the winners."""

    def training_seconds(folder):
        return sum(run.seconds for run in list_runs(folder).runs)

    def again(setting, folder, seed, seeds):
        changes = parse_overrides(setting.split(", ")) | {"seed": seed}
        return sweep(TASK, folder, seeds=seeds, overrides=changes, threads=1).ranking[0].random_openings

    yield "Way", "Settings tried", "Training, s", "Share of the grid's", "The winner's score from openings (95%)"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tried = sweep(TASK, folder / "grid" / "all", seeds=1, vary=GRID, threads=1).ranking
        tried.sort(key=lambda standing: -standing.random_openings.mean)
        finalists = {one.setting: folder / "grid" / str(rank) for rank, one in enumerate(tried[:3])}
        grid = max(finalists, key=lambda setting: again(setting, finalists[setting], 1, 3).mean)
        found = sweep(TASK, folder / "search", vary=RANGES, trials=30, by="openings", threads=1).search.best
        for way, count, setting in (("grid", len(tried), grid), ("search", 30, found)):
            score, spent = again(setting, folder / f"judged-{way}", 100, 10), training_seconds(folder / way)
            share = spent / training_seconds(folder / "grid")
            yield way, count, f"{spent:.0f}", f"{share:.2f}", percent(score.mean, score.interval, digits=1)
