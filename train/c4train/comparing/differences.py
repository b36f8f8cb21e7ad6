"""95% intervals for what agents do on the same test items, which are positions or openings.

Results are a matrix with a row for each seed and a column for each item. Both are samples, so both add to the variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from c4env.runtime.kernels import Array
from c4train.judging.intervals import Interval, share_interval


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval

    def sign(self) -> int:
        """0 if the interval holds 0."""
        return (self.interval[0] > 0) - (self.interval[1] < 0)


def mean_share(results: Array) -> Estimate:
    mean = float(results.mean())
    if len(results) == 1:
        return Estimate(mean, share_interval(mean, results.shape[1]))
    low, high = difference(results, np.zeros_like(results[:1])).interval
    return Estimate(mean, (max(0.0, low), min(1.0, high)))


def difference(first: Array, second: Array) -> Estimate:
    """The first's mean less the second's. Item by item, what is hard for both cancels out.

    With one seed, the interval is about that very agent. With more, it is about the mean of all that could be trained.
    """
    count, gaps = first.shape[1], first.mean(axis=0) - second.mean(axis=0)
    by_items, parts = gaps.var(ddof=1) / count if count > 1 else 1.0, []
    for results in (first, second):
        if (seeds := len(results)) > 1:
            parts.append((results.mean(axis=1).var(ddof=1) / seeds, seeds - 1))
            # What varies with both the seed and the item is in each of the two variances, and must count once.
            centred = results - results.mean(axis=1, keepdims=True)
            by_items -= centred.var(axis=0, ddof=1).sum() / max(1, count - 1) / (seeds * count)
    # Agents that never differ in a sample may still do so outside it (Agresti and Min, 2005).
    parts.append((max(0.0, by_items) + 1 / count**2, max(1, count - 1)))
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)  # Welch and Satterthwaite's
    mean, margin = float(gaps.mean()), float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Estimate(mean, (max(-1.0, mean - margin), min(1.0, mean + margin)))
