"""A training method of your own: advantage actor-critic (A2C). Needs the neural extra. From this folder:

c4 train my_method.yaml --import my_method
c4 grade runs/my_method --import my_method
"""

import numpy as np

import c4agents


@c4agents.register_method("a2c")
class A2C(c4agents.Method):
    class Options(c4agents.Method.Options):  # further keys under `learner`
        trace: float = 0.85
        bonus: float = 0.02

    def samples(self, games):
        moves = c4agents.lambda_returns(games, self.options.trace, self.mask)
        own = moves[~np.isnan(moves.notes["estimate"])]  # an opponent's moves have no notes
        return {"positions": own.positions, "columns": own.columns, "returns": own.outcomes}

    def losses(self, model, batch):
        log_policy, values = model.judge(batch["positions"])
        advantages = batch["returns"] - values.tanh()
        actor = -(log_policy.gather(1, batch["columns"][:, None])[:, 0] * advantages.detach()).mean()
        critic = advantages.square().mean()
        entropy = -(log_policy.exp() * log_policy).sum(dim=1).mean()
        return {"loss": actor + critic - self.options.bonus * entropy, "value_loss": critic, "entropy": entropy}
