"""Experiments: train, judge and plot. Whatever the `c4` command does is one of these calls."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from c4train.comparing.comparison import compare
    from c4train.config import load_config
    from c4train.datasets.reading import read_games, read_positions
    from c4train.datasets.writing import draw_positions
    from c4train.exporting.exports import export
    from c4train.judging.evaluation import evaluate
    from c4train.judging.grading import grade
    from c4train.judging.review import review
    from c4train.judging.tournaments.round_robin import tournament
    from c4train.plots.plotting import figure, plot
    from c4train.proving.exploits import exploit
    from c4train.proving.proofs import prove
    from c4train.run_folders.listing import list_runs
    from c4train.run_folders.run import open_run
    from c4train.sources import read_metrics
    from c4train.sweeps.runner import sweep
    from c4train.training.session import resume, train

__all__ = [
    "compare",
    "draw_positions",
    "evaluate",
    "exploit",
    "export",
    "figure",
    "grade",
    "list_runs",
    "load_config",
    "open_run",
    "plot",
    "prove",
    "read_games",
    "read_metrics",
    "read_positions",
    "resume",
    "review",
    "sweep",
    "tournament",
    "train",
]

_HOMES = {
    "compare": "comparing.comparison",
    "draw_positions": "datasets.writing",
    "evaluate": "judging.evaluation",
    "exploit": "proving.exploits",
    "export": "exporting.exports",
    "figure": "plots.plotting",
    "grade": "judging.grading",
    "list_runs": "run_folders.listing",
    "load_config": "config",
    "open_run": "run_folders.run",
    "plot": "plots.plotting",
    "prove": "proving.proofs",
    "read_games": "datasets.reading",
    "read_metrics": "sources",
    "read_positions": "datasets.reading",
    "resume": "training.session",
    "review": "judging.review",
    "sweep": "sweeps.runner",
    "tournament": "judging.tournaments.round_robin",
    "train": "training.session",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `c4 --help` loads none of them."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
