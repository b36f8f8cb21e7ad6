"""`method: value`. The agent plays the move that leads to the best value, and the values learn lambda-returns."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from c4agents.learners.exploring import Explorer
from c4agents.learners.neural.methods.losses import Weight, entropy, policy_loss, value_loss
from c4agents.learners.neural.methods.method import Batch, Figures, Method, Rows
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.returns import lambda_returns
from c4agents.settings import Real, Share
from c4env.game.games import Games
from c4env.player import Player

if TYPE_CHECKING:
    from c4agents.learners.neural.model import Model


class Value(Method):
    class Options(Method.Options):
        trace: Share = 0.65
        exploration: Share = 0.05
        policy_weight: Weight = 0.1  # small, since the agent plays by its values
        policy_temperature: Annotated[Real, Field(ge=0.001)] = 0.1  # of the softmax that the policy imitates

    plays_by = "values"
    mirrors = True

    def explorer(self, model: "Model") -> Player:
        rank = NeuralPlayer(model, 1, symmetric=False).rank
        return Explorer(rank, self.options.exploration, self.mask, keeps_scores=True)

    def samples(self, games: Games) -> Rows:
        """The opponent's moves have no scores, and so no target for the policy."""
        samples = lambda_returns(games, self.options.trace, self.mask)
        none = np.broadcast_to(np.float32(np.nan), (len(samples), games.board.columns))
        return {"positions": samples.positions, "targets": samples.targets, "scores": samples.notes.get("scores", none)}

    def losses(self, model: "Model", batch: Batch) -> Figures:
        """Fit the value to the lambda-return, and the policy to the softmax of the moves' values."""
        log_policy, values = model.judge(batch["positions"])
        value = value_loss(values, batch["targets"])
        wanted = (batch["scores"] / self.options.policy_temperature).softmax(dim=1).nan_to_num()
        policy = policy_loss(log_policy, wanted)

        loss = value + self.options.policy_weight * policy
        return {"loss": loss, "value_loss": value, "policy_loss": policy, "entropy": entropy(log_policy.detach())}
