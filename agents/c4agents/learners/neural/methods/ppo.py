"""`method: ppo`. Proximal policy optimisation (Schulman and others, 2017), over the moves that the mask allows."""

from typing import TYPE_CHECKING

import numpy as np

from c4agents.learners.neural.methods.losses import Weight, entropy, value_loss
from c4agents.learners.neural.methods.method import Batch, Figures, Method, Rows
from c4agents.learners.returns import lambda_returns
from c4agents.settings import Share
from c4env.game.games import Games

if TYPE_CHECKING:
    from c4agents.learners.neural.model import Model


class Ppo(Method):
    class Options(Method.Options):
        trace: Share = 0.72
        clip: Share = 0.2
        entropy: Share = 0.2
        value_weight: Weight = 1.0

    def samples(self, games: Games) -> Rows:
        """The agent's own moves. An advantage is how much better one's lambda-return was than the position's value."""
        samples = lambda_returns(games, self.options.trace, self.mask)
        if not samples.notes:
            return {"positions": samples.positions[:0]}
        own = samples[~np.isnan(samples.notes["estimate"])]
        return {
            "positions": own.positions,
            "columns": own.columns,
            "log_probabilities": own.notes["log_probability"],
            "returns": own.outcomes,
            "advantages": own.outcomes - own.notes["estimate"],
        }

    def diagnostics(self, rows: Rows) -> dict[str, float]:
        """The share of the returns' variance that the values foresaw: 1 is perfect, and a constant gets 0."""
        variance, missed = rows["returns"].var(), rows["advantages"].var()
        return {"explained_variance": float(1 - missed / variance) if variance else 0.0}

    def losses(self, model: "Model", batch: Batch) -> Figures:
        """The clipped objective."""
        clip, advantages = self.options.clip, batch["advantages"]
        gains = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
        log_policy, values = model.judge(batch["positions"])
        log_ratios = log_policy.gather(1, batch["columns"][:, None])[:, 0] - batch["log_probabilities"]
        ratios = log_ratios.exp()
        policy = -(ratios * gains).minimum(ratios.clamp(1 - clip, 1 + clip) * gains).mean()
        value, spread = value_loss(values, batch["returns"]), entropy(log_policy)
        return {
            "loss": policy + self.options.value_weight * value - self.options.entropy * spread,
            "value_loss": value,
            "policy_loss": policy,
            "entropy": spread,
            "approx_kl": (ratios - 1 - log_ratios).mean(),  # how far the policy has moved since the games were played
            "clip_fraction": ((ratios - 1).abs() > clip).float().mean(),
        }
