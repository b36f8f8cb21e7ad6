"""95% intervals. A command that makes several statements widens each, so that all hold together 95% of the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from c4env.runtime.kernels import Array

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval

    def sign(self) -> int:
        """0 if the interval holds 0."""
        return (self.interval[0] > 0) - (self.interval[1] < 0)


def share_interval(share: float, sample: int, among: int = 1) -> Interval:
    """Clopper and Pearson's, which errs on the wide side, for a share seen in `sample` independent trials."""
    hits, misses, tail = share * sample, (1 - share) * sample, 0.025 / among
    low = betaincinv(hits, misses + 1, tail) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses > 0 else 1.0
    return float(low), float(high)


def critical_t(freedom: int, among: int = 1) -> float:
    """Student's, for one `among` several statements, by Bonferroni's rule."""
    return float(stdtrit(max(1, freedom), 1 - 0.025 / among))


def mean_margin(values: Array, noise: Array | float = 0.0, among: int = 1) -> Array:
    """Half the width of the interval for the mean of several seeds' values, which lie along the first axis.

    A few seeds may tie by luck. So it is never less than the `noise`: the 95% margin with which each was measured.
    """
    spread = critical_t(len(values) - 1, among) * np.std(values, axis=0, ddof=1)
    return np.maximum(spread, noise * ndtri(1 - 0.025 / among) / ndtri(0.975)) / np.sqrt(len(values))


def mean_interval(shares: Sequence[float], noise: float) -> Interval | None:
    """For the mean of one share from each seed. One seed gives none."""
    if len(shares) < 2:
        return None
    margin = mean_margin(np.array(shares), noise)
    return float(max(0, np.mean(shares) - margin)), float(min(1, np.mean(shares) + margin))


def mean_share(results: Array) -> Estimate:
    """Of a matrix with a row for each seed and a column for each test item, which is a position or an opening."""
    mean = float(results.mean())
    if len(results) == 1:
        return Estimate(mean, share_interval(mean, results.shape[1]))
    low, high = difference(results, np.zeros_like(results[:1]), are_seeds=False).interval
    return Estimate(mean, (max(0.0, low), min(1.0, high)))


def difference(first: Array, second: Array, are_seeds: bool = True, among: int = 1) -> Estimate:
    """The first's mean less the second's, for two such matrices. Item by item, what is hard for both cancels out.

    Seeds and items are both samples, so both widen the interval. Where the rows of both `are_seeds`, a single one is
    taken to vary as the other's seeds do. With one row each, the interval is about those very agents.
    """
    count, gaps = first.shape[1], first.mean(axis=0) - second.mean(axis=0)
    freedom = len(first) + len(second) - 2
    squares = sum(len(each) * each.mean(axis=1).var() for each in (first, second))
    weight = sum(1 / len(each) for each in (first, second) if are_seeds or len(each) > 1)
    by_seeds = weight * squares / max(1, freedom)
    # Agents that never differ in a sample may still do so outside it (Agresti and Min, 2005).
    by_items = (gaps.var(ddof=1) / count if count > 1 else 1.0) + 1 / count**2
    # Adding the margins' squares holds even where a few seeds happen to agree, unlike Welch's rule (Banerjee, 1961).
    margin = np.sqrt(critical_t(freedom, among) ** 2 * by_seeds + critical_t(count - 1, among) ** 2 * by_items)
    mean = float(gaps.mean())
    return Estimate(mean, (max(-1.0, mean - float(margin)), min(1.0, mean + float(margin))))
