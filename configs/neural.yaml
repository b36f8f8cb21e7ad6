# A policy and value network learns by playing itself, with the value-based method. Needs the neural extra.
# Afterwards: c4 grade runs/neural, and with search: c4 grade runs/neural:depth=5

seed: 0
board: 7x6
games: 1_300_000
round_games: 2048

learner:
  kind: neural
  method: value            # it plays the move that leads to the best value; or ppo, dqn or alphazero
  network: gated           # or mlp, conv, or one of your own
  width: 128
  blocks: 1                # residual blocks of two layers each
  device: auto             # a CUDA GPU if there is one, else the CPU
  threads: 2               # PyTorch's; the exact result depends on it
  learning_rate: 6e-3
  anneal_games: auto       # the rate falls in a line to 1% by the end of the budget
  weight_decay: 0.05
  batch: 2048

curriculum:
  - opponent: self

openings:
  share: 0.9
  min_plies: 1
  max_plies: 16

evaluation:
  every: 100_000
  opponents: ["alphabeta:depth=4"]
