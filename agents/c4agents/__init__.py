"""Who plays: the bots, the solver, the learners and their checkpoints."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from c4agents.learner import Learner, LearnerSettings
    from c4agents.solver.book_builder import build_book
    from c4agents.solver.search import FULL, UNKNOWN
    from c4agents.solver.solver import Solver

__all__ = ["FULL", "UNKNOWN", "Learner", "LearnerSettings", "Solver", "build_book"]

_HOMES = {
    "FULL": "solver.search",
    "UNKNOWN": "solver.search",
    "Solver": "solver.solver",
    "build_book": "solver.book_builder",
    "Learner": "learner",
    "LearnerSettings": "learner",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a bot starts without the solver or pydantic."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
