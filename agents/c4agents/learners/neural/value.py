"""`method: value`. The agent plays the move that leads to the best value, and the values learn lambda-returns."""

import numpy as np

from c4agents.learners.exploring import Explorer
from c4agents.learners.features import mirror
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.objective import Figures, entropy, value_loss
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.returns import Samples, lambda_returns
from c4env.games import Games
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

    def losses(self, model: Model, batch: Samples, rng: np.random.Generator) -> Figures:
        """Fit the value to the lambda-return, and the policy to the softmax of the moves' values."""
        flipped = rng.random(len(batch)) < 0.5
        log_chances, values = model.judge(mirror(batch.positions, flipped))
        value = value_loss(values, model.tensor(batch.targets))

        # The opponent's moves have no scores, and so no target for the policy.
        scores = batch.notes.get("scores", np.full(log_chances.shape, np.nan, np.float32))
        scores = np.where(flipped[:, None], scores[:, ::-1], scores)
        wanted = (model.tensor(scores) / _POLICY_TEMPERATURE).softmax(dim=1).nan_to_num()
        policy = -(wanted * log_chances.clamp(min=-30)).sum(dim=1).mean()

        loss = value + _POLICY_WEIGHT * policy
        return {"loss": loss, "value_loss": value, "policy_loss": policy, "entropy": entropy(log_chances.detach())}
