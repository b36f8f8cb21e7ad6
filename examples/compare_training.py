"""Muon against Adam, and self-play against solved positions: the last two tables of docs/algorithms.md.

    python examples/compare_training.py [MINUTES]

It needs the neural and sweep extras.
"""

import sys
import time
from pathlib import Path
from statistics import mean

from c4train import draw_positions, grade, load_config, open_run, sweep

FOLDER = Path("runs/training")
DATA = FOLDER / "solved.npz"
MINUTES = float(sys.argv[1]) if sys.argv[1:] else 2
TERMS = {
    "base": "neural",
    "games": None,
    "stop": {"minutes": MINUTES},
    "round_games": 1024,
    "learner": {"network": "mlp", "blocks": 2, "batch": 1024, "device": "cpu", "threads": 1},
    "evaluation": {"every": 20_000, "opponents": "tactical", "games": 20},  # brief, since it counts as training time
}


def print_rows(name, key, settings, changes):
    """A sweep of three seeds for each of the `settings`, which are values of `key` by their titles."""
    if failures := sweep(
        TERMS, FOLDER / name, seeds=3, vary={key: list(settings.values())}, overrides=changes
    ).failures:
        sys.exit(f"Some runs failed: {failures}")
    for number, title in enumerate(settings, start=1):
        runs = [open_run(path) for path in sorted((FOLDER / name).glob(f"{number:02d}_*"))]
        ends = [run.records()[-1] for run in runs]
        amounts = [f"{mean(end.get(key, 0) for end in ends) / 1000:,.0f}k" for key in ("games", "examples")]
        print(f"| {title} | {' | '.join([*amounts, errors(runs, 'depth=1'), errors(runs, 'depth=3')])} |", flush=True)


def errors(runs, search):
    untrained = grade(f"{runs[0].path}:{search},untrained=yes").overall.error_rate
    rates = [grade(f"{run.path}:{search}").overall.error_rate for run in runs]
    return f"{untrained:.1%} → {mean(rates):.1%} ({', '.join(f'{100 * rate:.1f}' for rate in rates)})"


def best_rate(optimiser):
    """By the score of one short run at each rate, on a seed of its own."""
    short = {"learner.optimiser": optimiser, "stop.minutes": MINUTES / 4, "seed": 100}
    short["evaluation"] = {"every": 10**9, "opponents": "alphabeta:depth=2", "games": 2000, "grade": False}
    rates = {"learner.learning_rate": [1.5e-3, 3e-3, 6e-3, 1.2e-2]}
    ranking = sweep(TERMS, FOLDER / f"rates-{optimiser}", seeds=1, vary=rates, overrides=short).ranking
    best = max(ranking, key=lambda standing: standing.random_openings.mean)
    print(f"{optimiser}: {best.setting}", file=sys.stderr)
    return float(best.setting.partition("=")[2])


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not DATA.exists():
        started = time.monotonic()
        count = len(draw_positions(DATA, count=round(2500 * MINUTES), seed=1, exclude_graded=True))
        print(f"Solved {count:,} positions in {time.monotonic() - started:.0f} s.", file=sys.stderr)
    rates = {name: best_rate(name) for name in ("muon", "adam")}

    print("| Training | Games | Examples | Errors | Errors with `depth=3` |\n|---|---|---|---|---|")
    learner = load_config(TERMS).values()["learner"]
    learners = {name: learner | {"optimiser": name, "learning_rate": rate} for name, rate in rates.items()}
    print_rows("optimisers", "learner", learners, {})
    stages = {"solved positions": [{"data": str(DATA), "epochs": 10_000}]}
    stages["both in turn"] = [{"data": str(DATA), "epochs": 10}, "self"]
    print_rows("data", "curriculum", stages, {"learner.learning_rate": rates["muon"]})
