"""95% intervals."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from c4env.runtime.kernels import Array

Interval = tuple[float, float]


def share_interval(share: float, sample: int) -> Interval:
    """Clopper and Pearson's, which errs on the wide side, for a share seen in `sample` independent trials."""
    hits, misses = share * sample, (1 - share) * sample
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
    return float(low), float(high)


def mean_interval(shares: Sequence[float]) -> Interval | None:
    """Student's, for the mean of one share from each seed. One seed gives none."""
    if len(shares) < 2:
        return None
    margin = mean_margin(np.array(shares))
    return float(max(0, np.mean(shares) - margin)), float(min(1, np.mean(shares) + margin))


def mean_margin(values: Array, among: int = 1) -> Array:
    """Half the width of Student's interval for the mean along the first axis.

    If that mean was picked as the best `among` several, the interval is wider, by Bonferroni's rule.
    """
    return stdtrit(len(values) - 1, 1 - 0.025 / among) * np.std(values, axis=0, ddof=1) / np.sqrt(len(values))
