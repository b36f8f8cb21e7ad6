# Double DQN by self-play, as a baseline. Needs the neural extra.
# `dqn-textbook` is the same method with no help from the rules.

seed: 0
board: 7x6
stop:
  minutes: 5
round_games: 1024

learner:
  kind: neural
  method: dqn
  learning_rate: 8e-3
  anneal_games: auto
  weight_decay: 0.2
  batch: 2048
  exploration: 0.25        # epsilon, the share of random moves
  exploration_games: 2000  # it falls to that from 1 over this many games
  n_step: 2                # a target looks this many moves ahead
  discount: 1
  target_games: 1000       # between two copies to the target network
  replay: 200_000          # the latest moves, which the buffer keeps
  reuse: 1                 # how often a move is trained on, on average

curriculum:
  - opponent: self

openings:
  share: 0.9
  min_plies: 1
  max_plies: 16

evaluation:
  every: 50_000
  opponents: [tactical, "alphabeta:depth=2"]
