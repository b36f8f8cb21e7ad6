"""Small configs, and ways to compare runs."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from c4agents.stored.checkpoint import Checkpoint, numbered
from c4train.run_folders.run import Run

C4 = [sys.executable, "-m", "c4train"]
LEARNERS = {
    "sequence": {"kind": "sequence", "guide": "tactical"},
    "ntuple": {"kind": "ntuple", "patterns": 24, "cells": 5, "entries": "numbers", "anneal_games": 20_000}
    | {"balance": 0, "shuffle": False},
    "neural": {"kind": "neural", "width": 32, "blocks": 1, "batch": 256, "threads": 1, "anneal_games": 10_000},
    "ppo": {"kind": "neural", "method": "ppo", "width": 32, "blocks": 1, "batch": 256, "threads": 1}
    | {"anneal_games": 10**9},
}
_REPLAYING = LEARNERS["neural"] | {"replay": 3000}
LEARNERS["dqn"] = _REPLAYING | {"method": "dqn", "exploration": 0.15, "exploration_games": 1000, "target_games": 200}
LEARNERS["alphazero"] = _REPLAYING | {"method": "alphazero", "simulations": 4}


def small(learner="sequence", /, **changes):
    return {
        "board": "5x4",
        "games": 1500,
        "round_games": 64,
        "learner": LEARNERS[learner],
        "curriculum": [{"opponent": "random", "games": 300}, {"opponent": {"tactical": 1, "self": 2, "pool": 1}}],
        "openings": {"share": 0.5, "max_plies": 4},
        "pool": {"size": 2, "every": 200},
        "evaluation": {"every": 400, "games": 20, "opponents": ["tactical"]},
    } | changes


class Fickle:
    """A learner with the five methods and no more. Its favourite column moves on with every round."""

    def __init__(self, stride=1):
        self.stride, self.rounds = stride, 0

    def explorer(self):
        return self.player()

    def player(self):
        return Favourite(None, 1 + self.rounds * self.stride % 7)

    def learn(self, games):
        self.rounds += 1
        return {}

    def state(self):
        return {"rounds": np.array(self.rounds)}

    def load_state(self, state):
        self.rounds = int(state["rounds"])


class Favourite:
    def __init__(self, board, column=1):
        self.column = column

    def choose(self, positions, rng):
        return (positions.masks() * (1 + (np.arange(positions.board.columns) == self.column - 1))).argmax(axis=1)


def outcome(folder):
    """The newest checkpoint's bytes, and the curves without their timings."""
    records = [
        {k: v for k, v in r.items() if k not in ("seconds", "games_per_second")} for r in Run(Path(folder)).records()
    ]
    return numbered(Path(folder))[-1].read_bytes(), records


def stored_games(path):
    return Checkpoint.load(path).header.games


def stop_at(games):
    def watch(run, played, record):
        if played >= games:
            os.kill(os.getpid(), signal.SIGINT)

    return watch


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def running(command, **options):
    """A process that ends with the block. `Popen` alone would wait for it, after a failure too."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()  # so that a browser takes its children along
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
