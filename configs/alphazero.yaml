# AlphaZero: a tree search plays itself, and the network learns from the search. Needs the neural extra.
# Afterwards: c4 grade runs/alphazero:simulations=600

seed: 0
board: 7x6
stop:
  minutes: 15
round_games: 1024

learner:
  kind: neural
  method: alphazero
  network: gated
  width: 128
  blocks: 1
  learning_rate: 6e-3
  anneal_games: auto
  weight_decay: 0.05
  batch: 1024
  simulations: 12          # for each training move
  replay: 300_000          # the latest positions, which the buffer keeps
  reuse: 1.5               # how often a position is trained on, on average
  trace: 0.8               # lambda; with 1 the values learn the game's result, as in the original

curriculum:
  - opponent: self

openings:
  share: 0.9
  min_plies: 1
  max_plies: 16

evaluation:                # of the policy alone, without search
  every: 50_000
  opponents: ["alphabeta:depth=4"]
