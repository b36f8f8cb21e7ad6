"""A plain Gymnasium loop: random legal moves against the tactical bot."""

import gymnasium

env = gymnasium.make("c4env:ConnectFour-v0", opponent="tactical", render_mode="ansi")
env.action_space.seed(0)
observation, info = env.reset(seed=0)
terminated = False
while not terminated:
    action = env.action_space.sample(mask=info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)

print(env.render())
print(f"Reward: {reward}")
