"""`method: ppo`. Proximal policy optimisation (Schulman and others, 2017), over the moves that the mask allows."""

from dataclasses import dataclass

import numpy as np
import torch

from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.objective import Arrays, Batch, Figures, entropy, value_loss
from c4agents.learners.neural.model import Model
from c4agents.learners.returns import Samples, lambda_returns
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array


@dataclass(frozen=True)
class _Sampler:
    """Draws each move from the policy. That is the play whose value PPO wants, so no move counts as an experiment."""

    model: Model

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.choose_with_notes(positions, rng)[0]

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        log_policy, values = self.model.policy(positions)
        columns = (log_policy + rng.gumbel(size=log_policy.shape)).argmax(axis=1)
        chosen = log_policy[np.arange(len(columns)), columns]
        return columns, {"estimate": values, "explored": np.zeros_like(values), "log_probability": chosen}


class PpoObjective:
    def __init__(self, settings: Hyperparameters) -> None:
        self.settings = settings

    def explorer(self, model: Model) -> Player:
        return _Sampler(model)

    def samples(self, games: Games) -> Samples:
        """The agent's own moves: those that have its notes."""
        samples = lambda_returns(games, self.settings.trace, self.settings.mask)
        return samples[~np.isnan(samples.notes["estimate"])] if samples.notes else samples[:0]

    def diagnostics(self, samples: Samples) -> dict[str, float]:
        """The share of the returns' variance that the values foresaw: 1 is perfect, and a constant gets 0."""
        variance, missed = samples.outcomes.var(), (samples.outcomes - samples.notes["estimate"]).var()
        return {"explained_variance": float(1 - missed / variance) if variance else 0.0}

    def arrays(self, batch: Samples, rng: np.random.Generator) -> Arrays:
        """An advantage is how much better the move's lambda-return was than the position's value."""
        return {
            "positions": batch.positions,
            "columns": batch.columns,
            "log_probabilities": batch.notes["log_probability"],
            "returns": batch.outcomes,
            "advantages": batch.outcomes - batch.notes["estimate"],
        }

    def losses(self, model: Model, batch: Batch) -> Figures:
        """The clipped objective."""
        clip, advantages = self.settings.clip, batch["advantages"]
        gains = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
        log_policy, values = model.judge(batch["positions"])
        log_ratios = log_policy.gather(1, batch["columns"][:, None])[:, 0] - batch["log_probabilities"]
        ratios = log_ratios.exp()
        policy = -torch.min(ratios * gains, ratios.clamp(1 - clip, 1 + clip) * gains).mean()
        value, spread = value_loss(values, batch["returns"]), entropy(log_policy)

        with torch.no_grad():
            approx_kl = (ratios - 1 - log_ratios).mean()  # how far the policy has moved since the games were played
            clip_fraction = ((ratios - 1).abs() > clip).float().mean()
        return {
            "loss": policy + value - self.settings.entropy * spread,
            "value_loss": value,
            "policy_loss": policy,
            "entropy": spread,
            "approx_kl": approx_kl,
            "clip_fraction": clip_fraction,
        }
