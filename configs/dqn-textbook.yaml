# Double DQN against the simple bots, told only the discs and which columns are open. Needs the neural extra.
# It starts at chance, and has to learn even that four in a row wins.

seed: 0
board: 7x6
stop:
  minutes: 5
round_games: 512

learner:
  kind: neural
  method: dqn
  network: mlp
  blocks: 2
  inputs: discs
  mask: legal
  learning_rate: 4e-3
  anneal_games: auto
  weight_decay: 0.05
  batch: 1024
  exploration: 0.1         # epsilon, the share of random moves
  exploration_games: 20_000    # it falls to that from 1 over this many games
  n_step: 1                # a target looks this many of its moves ahead
  discount: 0.98
  target_games: 2000       # between two copies to the target network
  replay: 200_000          # the latest moves, which the buffer keeps
  reuse: 2                 # how often a move is trained on, on average

curriculum:
  - opponent:
      tactical: 4
      random: 1

openings:
  share: 0.6
  max_plies: 8

evaluation:
  every: 25_000
  opponents: [random, tactical]
  games: 1000
