"""Trains the four neural methods on equal terms, and prints the table and draws the plot of docs/algorithms.md.

    python examples/compare_algorithms.py [MINUTES]

It needs the neural and sweep extras.
"""

import sys
from pathlib import Path
from statistics import mean

from c4env import make_player
from c4train import evaluate, figure, grade, open_run, sweep

FOLDER = Path("runs/algorithms")
RECIPES = {"value": "neural", "ppo": "neural-ppo", "dqn": "dqn", "alphazero": "alphazero"}
BASELINE, SEARCH = "mcts:simulations=1000", "simulations=200"

# What all of them share. Each takes its other settings, such as the learning rate, from its own recipe.
TERMS = {
    "games": None,
    "stop": {"minutes": float(sys.argv[1]) if sys.argv[1:] else 2},
    "learner": {
        "network": "gated",
        "width": 128,
        "blocks": 1,
        "inputs": "threats",
        "mask": "sensible",
        "device": "cpu",
        "threads": 1,
    },
    "curriculum": "self",
    "openings": {"share": 0.9, "min_plies": 1, "max_plies": 16},
    "evaluation": {"every": 10_000, "opponents": "tactical", "games": 20},  # brief, since it counts as training time
}


def errors(spec):
    return grade(spec).overall.error_rate


def score(spec):
    return evaluate(make_player(spec), BASELINE, games=200, empty_board=False).matches[0].both.score


def cell(measure, runs, search):
    """The first seed untrained, the mean of the trained ones, and each of those."""
    untrained = measure(f"{runs[0].path}:{search},untrained=yes")
    shares = [measure(f"{run.path}:{search},untrained=no") for run in runs]
    return f"{untrained:.1%} → {mean(shares):.1%} ({', '.join(f'{100 * share:.1f}' for share in shares)})"


def draw(baseline):
    curves = figure(FOLDER, x="time", metric="error_rate", labels=list(RECIPES))
    (axes,) = curves.axes
    axes.axhline(baseline, color="black", linestyle="dashed", linewidth=1)
    axes.annotate(BASELINE, (axes.get_xlim()[1], baseline), (0, -9), textcoords="offset points", size=8, ha="right")
    curves.savefig(FOLDER / "curves.png", dpi=150, bbox_inches="tight")


if __name__ == "__main__":
    if failures := sweep(TERMS, FOLDER, seeds=3, vary={"base": list(RECIPES.values())}).failures:
        sys.exit(f"Some runs failed: {failures}")

    baseline = errors(BASELINE)
    draw(baseline)
    print(f"| Method | Games | Errors | Errors with `{SEARCH}` | Score against `mcts` |\n|---|---|---|---|---|")
    for method, recipe in RECIPES.items():
        runs = [open_run(path) for path in sorted(FOLDER.glob(f"*_base={recipe}_seed*"))]
        games, bare = mean(int(run.metrics().games.max()) for run in runs), f"depth={int(method == 'value')}"
        cells = cell(errors, runs, bare), cell(errors, runs, SEARCH), cell(score, runs, bare)
        print(f"| `{method}` | {games / 1000:.0f}k | {' | '.join(cells)} |")
    print(f"| `{BASELINE}` | | | {baseline:.1%} | |")
