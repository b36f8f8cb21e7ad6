"""What the `neural` recipe learns in a given time, beside the same method on an `mlp` in twice that time."""

from statistics import mean
from tempfile import TemporaryDirectory

from c4train import grade, train
from solving import FOLDER

MLP = {"learner.network": "mlp", "learner.blocks": 2, "learner.batch": 1024, "round_games": 1024}
SEEDS = range(3)


def in_half_the_time(_):
    """The two take turns, against drift. `MLP` is the recipe of format version 3."""
    sides, sets = {"`gated`": ({}, 2.5), "`mlp`": (MLP, 5)}, (sorted(FOLDER.glob("*.txt")), [])
    yield "Network", "Minutes", "Games", "Errors in Pons's positions", "In the built-in ones"
    by_seed = [[trained(*side, seed, sets) for side in sides.values()] for seed in SEEDS]
    for (name, (_, minutes)), runs in zip(sides.items(), zip(*by_seed, strict=True), strict=True):
        games, *rates = zip(*runs, strict=True)
        cells = (f"{mean(each):.2%} ({', '.join(f'{100 * rate:.2f}' for rate in each)})" for each in rates)
        yield name, str(minutes), f"{mean(games) / 1000:.0f}k", *cells


def trained(changes, minutes, seed, sets):
    """The games of one run, and its error rate in each set of positions."""
    with TemporaryDirectory() as folder:
        run = train("neural", f"{folder}/run", changes | {"games": None, "stop.minutes": minutes, "seed": seed})
        return run.records()[-1]["games"], *(grade(str(run.path), files).overall.error_rate for files in sets)
