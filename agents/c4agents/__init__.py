"""Who plays: the bots, the solver, the learners and their checkpoints."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from c4agents.bots.scoring import sensible_columns
    from c4agents.examples import Examples
    from c4agents.learner import Learner, LearnerSettings, register_learner
    from c4agents.learners.features import feature_planes, mirror
    from c4agents.learners.neural.hyperparameters import register_network
    from c4agents.learners.neural.methods.method import Method, register_method
    from c4agents.learners.returns import lambda_returns
    from c4agents.solver.book_builder import build_book
    from c4agents.solver.scores import FULL, UNKNOWN
    from c4agents.solver.solver import Solver

__all__ = [
    "FULL",
    "UNKNOWN",
    "Examples",
    "Learner",
    "LearnerSettings",
    "Method",
    "Solver",
    "build_book",
    "feature_planes",
    "lambda_returns",
    "mirror",
    "register_learner",
    "register_method",
    "register_network",
    "sensible_columns",
]

_HOMES = {
    "FULL": "solver.scores",
    "UNKNOWN": "solver.scores",
    "Examples": "examples",
    "Learner": "learner",
    "LearnerSettings": "learner",
    "Method": "learners.neural.methods.method",
    "Solver": "solver.solver",
    "build_book": "solver.book_builder",
    "feature_planes": "learners.features",
    "lambda_returns": "learners.returns",
    "mirror": "learners.features",
    "register_learner": "learner",
    "register_method": "learners.neural.methods.method",
    "register_network": "learners.neural.hyperparameters",
    "sensible_columns": "bots.scoring",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a bot starts without the solver or pydantic."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
