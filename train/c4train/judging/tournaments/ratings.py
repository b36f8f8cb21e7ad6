"""Elo ratings from the scores of pairs."""

import numpy as np
from scipy.special import expit

from c4env.runtime.kernels import Array

_ELO = 400 / np.log(10)


def bradley_terry(scores: Array, games: int | Array, distinct: Array, anchor: int) -> tuple[Array, Array]:
    """Elo ratings with `anchor` at 0, and their 95% margins, for which only distinct games count.

    Each player is also credited with one drawn game, spread over its opponents, so that a clean sweep stays finite.
    """
    others = 1 - np.eye(len(scores))
    prior = others / (len(scores) - 1)
    played, points = games * others + prior, games * scores + prior / 2
    free = np.arange(len(scores)) != anchor
    strength, margin = np.zeros(len(scores)), np.zeros(len(scores))

    def information(counts: Array) -> Array:
        chances = expit(strength[:, None] - strength)
        weights = counts * chances * (1 - chances)
        return (np.diag(weights.sum(axis=1)) - weights)[free][:, free]

    for _ in range(200):  # Newton's method, with steps kept short
        surplus = (points - played * expit(strength[:, None] - strength)).sum(axis=1)
        step = np.linalg.solve(information(played), surplus[free])
        strength[free] += step / max(1, np.abs(step).max())
    margin[free] = 1.96 * np.sqrt(np.diag(np.linalg.inv(information(distinct + prior))))
    return _ELO * strength, _ELO * margin
