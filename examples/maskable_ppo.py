"""Train sb3-contrib's MaskablePPO on the batched environment, then evaluate and grade it. Needs the sb3 extra.

Usage: python examples/maskable_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO

from c4env import as_player
from c4env.sb3 import ConnectFourVecEnv
from c4train import evaluate, grade

envs = ConnectFourVecEnv(256, opponent="random")
model = MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=512, learning_rate=1e-3, seed=0, device="cpu")
player = as_player(lambda observations, masks: model.predict(observations, action_masks=masks, deterministic=True)[0])

for stage, steps in (("untrained", 0), ("trained", int(sys.argv[1]) if sys.argv[1:] else 200_000)):
    model.learn(steps)
    wins = evaluate(player, "random").matches[-1].both.win_rate
    print(
        f"{stage}: beats random {wins:.0%} of the time, and errs in {grade(player).overall.error_rate:.0%} of positions"
    )
