"""How the vector environment and n-tuple training gain from large batches and more threads."""

import copy
import statistics
import tempfile
from contextlib import contextmanager, nullcontext
from functools import partial
from unittest.mock import patch

import gymnasium
import numpy as np

from c4agents.stored.checkpoint import Checkpoint, numbered
from c4env import set_threads
from c4env.runtime.threads import thread_count
from c4train import load_config, train
from environments import ID, vector_rate
from work import BATCH, actions, seconds

LARGE = 262_144
ROUNDS = 9


@contextmanager
def threads(count):
    set_threads(count)
    try:
        yield
    finally:
        set_threads(None)


def median_ratio(tops, bottoms):
    return statistics.median(top / bottom for top, bottom in zip(tops, bottoms, strict=True))


def large_batches(peer):
    """Self-play on two threads."""
    sizes = [(BATCH, True), (BATCH, False), (LARGE, True), (LARGE, False)]
    rates, pgx = {size: [] for size in sizes}, {BATCH: [], LARGE: []}
    with threads(2):
        for _ in range(ROUNDS):
            for batch, copies in sizes:
                rates[batch, copies].append(vector_rate(steps=50 * LARGE // batch, batch=batch, copy=copies))
            for batch, found in pgx.items():
                found.append(peer("pgx_rate", 8 * LARGE // batch, batch))
    small = f"Times `copy=False` at {BATCH:,}"
    yield "Games", "`copy`", "Plies a second", small, "pgx at that batch", "Times pgx"
    for (batch, copies), ours in rates.items():
        mine, theirs = (f"{statistics.median(side) / 1e6:.3g}M" for side in (ours, pgx[batch]))
        ratios = median_ratio(ours, rates[BATCH, False]), median_ratio(ours, pgx[batch])
        yield f"{batch:,}", f"`{copies}`", mine, f"{ratios[0]:.2f}", theirs, f"{ratios[1]:.1f}"


def against(bot, batch, steps, settings, rounds):
    """The seconds under each of some context managers, in each round. All play the same steps of the same games."""
    warmed, batches = gymnasium.make_vec(ID, batch, opponent=bot), actions(20 + steps, batch)
    warmed.reset(seed=0)
    for one in batches[:20]:
        warmed.step(one)

    def timed(setting):
        envs = copy.deepcopy(warmed)
        with setting():
            return seconds(lambda: [envs.step(one)[2] for one in batches[20:]])

    return list(zip(*([timed(setting) for setting in settings] for _ in range(rounds)), strict=True))


def ntuple_training(games, count):
    """The seconds of the whole run, with its evaluations and checkpoints, and the weights that it ends with."""
    with tempfile.TemporaryDirectory() as folder, threads(count):
        runs = []
        elapsed = seconds(lambda: runs.append(train("ntuple", folder, {"games": games})))
        return elapsed, Checkpoint.load(numbered(runs[0].path)[-1]).state["weights"]


def on_more_threads(_):
    """The larger jobs get as many threads as this machine has cores."""
    yield "Work", "Threads", "Seconds on one", "On all of them", "Times as fast"

    def row(name, count, one, more):
        times = (f"{statistics.median(side):.3g}" for side in (one, more))
        return name, count, *times, f"{median_ratio(one, more):.2f}"

    cores = thread_count()
    for batch, steps, count, rounds in ((BATCH, 10, 2, 3 * ROUNDS), (16 * BATCH, 4, cores, ROUNDS)):
        times = against("alphabeta", batch, steps, (partial(threads, 1), partial(threads, count)), rounds)
        yield row(f"{steps} steps against `alphabeta`, {batch:,} games", count, *times)
    recipe = load_config("ntuple")
    ntuple_training(recipe.round_games, cores)  # loads the kernels
    (more, weights), (one, same) = (ntuple_training(recipe.evaluation.every, count) for count in (cores, 1))
    assert np.array_equal(weights, same)
    yield row(f"`ntuple`, {recipe.evaluation.every:,} games", cores, [one], [more])


def pools(_):
    """What the kernels' own pool gains over Python's, which they use when they aren't known for kernels."""
    yield "Work", "Seconds with Python's pool", "With the kernels' pool", "Times as fast"
    settings = partial(patch, "c4env.runtime.threads.is_jitted", lambda _: False), nullcontext

    def row(name, plain, own):
        return name, *(f"{statistics.median(side):.3g}" for side in (plain, own)), f"{median_ratio(plain, own):.2f}"

    def training(setting):
        with setting():
            return ntuple_training(100_000, None)[0]

    for bot, batch, steps in (("lines", BATCH, 20), ("alphabeta", BATCH, 10), ("alphabeta", 64, 300)):
        yield row(f"{steps} steps against `{bot}`, {batch:,} games", *against(bot, batch, steps, settings, 2 * ROUNDS))
    training(nullcontext)  # loads the kernels
    yield row("`ntuple`, 100,000 games", *zip(*(map(training, settings) for _ in range(5)), strict=True))
