"""`method: value`. The agent plays the move that leads to the best value, and the values learn lambda-returns."""

import numpy as np

from c4agents.learners.exploring import Explorer
from c4agents.learners.features import mirror, mirror_columns
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.objective import Arrays, Batch, Figures, entropy, value_loss
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.returns import Samples, lambda_returns
from c4env.game.games import Games
from c4env.player import Player

_POLICY_TEMPERATURE = 0.1  # of the softmax over move values that the policy imitates
_POLICY_WEIGHT = 0.1  # small, since the agent plays by its values


class ValueObjective:
    depth = 1

    def __init__(self, settings: Hyperparameters) -> None:
        self.settings = settings

    def explorer(self, model: Model) -> Player:
        rank = NeuralPlayer(model, self.depth, symmetric=False).rank
        return Explorer(rank, self.settings.exploration, self.settings.mask, keeps_scores=True)

    def samples(self, games: Games) -> Samples:
        return lambda_returns(games, self.settings.trace, self.settings.mask)

    def diagnostics(self, samples: Samples) -> dict[str, float]:
        return {}

    def arrays(self, batch: Samples, rng: np.random.Generator) -> Arrays:
        """Half of the samples are mirrored. The opponent's moves have no scores, and so no target for the policy."""
        flipped = rng.random(len(batch)) < 0.5
        shape = (len(batch), batch.positions.board.columns)
        scores = batch.notes.get("scores", np.broadcast_to(np.float32(np.nan), shape))
        return {
            "positions": mirror(batch.positions, flipped),
            "targets": batch.targets,
            "scores": mirror_columns(scores, flipped),
        }

    def losses(self, model: Model, batch: Batch) -> Figures:
        """Fit the value to the lambda-return, and the policy to the softmax of the moves' values."""
        log_policy, values = model.judge(batch["positions"])
        value = value_loss(values, batch["targets"])
        wanted = (batch["scores"] / _POLICY_TEMPERATURE).softmax(dim=1).nan_to_num()
        policy = -(wanted * log_policy.clamp(min=-30)).sum(dim=1).mean()

        loss = value + _POLICY_WEIGHT * policy
        return {"loss": loss, "value_loss": value, "policy_loss": policy, "entropy": entropy(log_policy.detach())}
