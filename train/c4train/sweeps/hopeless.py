"""When a trial of a search is stopped early."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c4env.runtime.kernels import Array
from c4train.budget import Budget
from c4train.judging.matches import mean_score
from c4train.training.reports import Record

_SHARES = np.linspace(0.2, 0.8, 13)  # of a trial's budget, between which it may be stopped
_FEWEST = 4  # finished trials


def merit(evaluation: Record, by: str) -> float:
    """Higher is better."""
    if by == "openings":
        return mean_score(evaluation["matches"], by)
    return evaluation["score"] if by == "score" else -evaluation["grade"]["error_rate"]


def curve(evaluations: Sequence[Record], budget: Budget, by: str) -> Array:
    """A finished trial's merit at each of the shares, and then at its end."""
    spent = [budget.spent(record) for record in evaluations]
    merits = [merit(record, by) for record in evaluations]
    return np.append(np.interp(_SHARES, spent, merits), merits[-1])


@dataclass(frozen=True)
class Bar:
    """A trial is hopeless when it is well behind three quarters of the finished ones, as they stood at that point.

    "Well" is a third of what those went on to gain. Early on that is much, and small differences are noise.
    """

    by: str
    merits: list[float]

    @classmethod
    def of(cls, curves: Sequence[Array], by: str) -> "Bar | None":
        if len(curves) < _FEWEST:
            return None
        *quartiles, end = np.quantile(curves, 0.25, axis=0).tolist()
        return cls(by, [quartile - abs(end - quartile) / 3 for quartile in quartiles])

    def is_missed(self, record: Record, budget: Budget) -> bool:
        spent = budget.spent(record)
        if record["type"] != "evaluation" or not _SHARES[0] <= spent <= _SHARES[-1]:
            return False
        return bool(merit(record, self.by) < np.interp(spent, _SHARES, self.merits))
