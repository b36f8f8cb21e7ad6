"""Elo ratings from the results of pairs, with intervals from playing the same tournament again in simulation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from c4env.runtime.kernels import Array
from c4train.judging.intervals import critical_t, share_interval

_ELO = 400 / np.log(10)
_UPSETS = 0.005  # the least score that a pair's result counts as. So a clean sweep is a lead of 920, however long
_REPLAYS = 300
_MOST_BLOCKS = 100
_NOTABLE = 0.1  # between a pair's score and what their ratings foretell


@dataclass(frozen=True, eq=False)
class Results:
    """Those of the pairs that have played. All pairs have the same openings, which are summed in up to 100 blocks."""

    pairs: Array  # (p, 2): the players, counted from 0
    points: Array  # (p, blocks): the first one's
    games: Array  # (p, blocks)
    trials: Array  # (p,): how many of a pair's games are independent


def in_blocks(values: Array) -> Array:
    """The sums of one number for each game of a match. An opening's two games stay together."""
    return np.bincount(np.arange(len(values)) // 2 % _MOST_BLOCKS, values)


def lead_for(score: float) -> float:
    """The lead in Elo at which that score is expected."""
    return float(_ELO * logit(np.clip(score, _UPSETS, 1 - _UPSETS)))


@dataclass(frozen=True, eq=False)
class Ratings:
    elo: Array  # (n,), with a mean of 0
    replays: Array  # (replays, n): the same, with the openings weighed anew
    blocks: int

    @classmethod
    def of(cls, results: Results, count: int) -> "Ratings":
        """The Bradley-Terry model, and Rubin's Bayesian bootstrap. Each player also has half a win and half a loss."""
        rng, (pairs, blocks) = np.random.default_rng(0), results.points.shape
        met = np.bincount(results.pairs.ravel(), minlength=count)
        prior = 0.5 / met[results.pairs].min(axis=1)
        scale = (results.trials / results.games.sum(axis=1))[:, None]
        wins, losses = scale * results.points, scale * (results.games - results.points)

        def fitted(weights: Array, extra: Array) -> Array:
            return _fit(results.pairs, wins @ weights + extra[0], losses @ weights + extra[1], count)

        replays = [
            fitted(np.asarray(rng.exponential(size=blocks)), rng.gamma(prior, size=(2, pairs))) for _ in range(_REPLAYS)
        ]
        return cls(fitted(np.ones(blocks), np.array([prior, prior])), np.array(replays), blocks)

    def margins(self) -> Array:
        """(n,): at 95%, for each rating's distance from the mean of all."""
        return self._margin(self.replays, among=1)

    def leads(self, order: list[int]) -> list[bool]:
        """For each of those players but the last, whether its lead over the next is real. All hold together at 95%."""
        ahead, behind = order[:-1], order[1:]
        margins = self._margin(self.replays[:, ahead] - self.replays[:, behind], among=len(ahead))
        return (self.elo[ahead] - self.elo[behind] > margins).tolist()

    def misfits(self, results: Results) -> list[tuple[int, int, float, float]]:
        """The pairs whose score no single ranking explains, worst first, with that score and the expected one."""
        scores = results.points.sum(axis=1) / results.games.sum(axis=1)
        expected = expit(np.subtract(*self.elo[results.pairs.T]) / _ELO)
        found = []
        for pair in sorted(
            np.flatnonzero(np.abs(scores - expected) > _NOTABLE), key=lambda i: -abs(scores - expected)[i]
        ):
            low, high = share_interval(scores[pair], results.trials[pair] // 2 or 1, among=len(scores))
            if not low <= expected[pair] <= high:
                first, second = results.pairs[pair].tolist()
                found.append((first, second, float(scores[pair]), float(expected[pair])))
        return found

    def _margin(self, replays: Array, among: int) -> Array:
        """A few blocks hide some of their own spread."""
        widening = np.sqrt((self.blocks + 1) / max(1, self.blocks - 1))
        return critical_t(self.blocks - 1, among) * widening * replays.std(axis=0)


def _fit(pairs: Array, wins: Array, losses: Array, count: int) -> Array:
    games, (first, second), strength = wins + losses, pairs.T, np.zeros(count)
    points = np.clip(wins, _UPSETS * games, (1 - _UPSETS) * games)
    for _ in range(200):  # Newton's method, with steps kept short
        chances = expit(strength[first] - strength[second])
        surplus, weights = points - games * chances, np.zeros((count, count))
        weights[first, second] = weights[second, first] = games * chances * (1 - chances)
        information = np.diag(weights.sum(axis=1) + 1e-9) - weights
        step = np.linalg.solve(
            information + 1, np.bincount(first, surplus, count) - np.bincount(second, surplus, count)
        )
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return _ELO * (strength - strength.mean())
