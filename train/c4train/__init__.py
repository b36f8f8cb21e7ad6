"""Experiments: train, judge and plot. Whatever the `c4` command does is one of these calls."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from c4train.config import load_config
    from c4train.judging.evaluation import evaluate
    from c4train.judging.grading import grade
    from c4train.judging.ratings import tournament
    from c4train.plots import plot
    from c4train.sweeps.runner import sweep
    from c4train.training.session import resume, train

__all__ = ["evaluate", "grade", "load_config", "plot", "resume", "sweep", "tournament", "train"]

_HOMES = {
    "evaluate": "judging.evaluation",
    "grade": "judging.grading",
    "load_config": "config",
    "plot": "plots",
    "resume": "training.session",
    "sweep": "sweeps.runner",
    "tournament": "judging.ratings",
    "train": "training.session",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `c4 --help` loads none of them."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
