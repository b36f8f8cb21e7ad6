"""Both agents of the PettingZoo environment play at random. Needs the pettingzoo extra."""

import numpy as np

from c4env import connect_four_v3  # in place of: from pettingzoo.classic import connect_four_v3

rng = np.random.default_rng(0)
env = connect_four_v3.env()
env.reset()
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent}: reward {reward}")
        env.step(None)
    else:
        env.step(rng.choice(np.flatnonzero(observation["action_mask"])))
