# The n-tuple recipe on the 8x8 board. ntuple.yaml explains the options.

seed: 0
board: 8x8
games: 5_000_000
round_games: 8192

learner:
  kind: ntuple
  patterns: 64
  cells: 7
  shape: lines
  entries: vectors
  hidden: 64
  threats: true
  head_step: 0.01
  adaptive: true
  shuffle: true
  anneal_games: auto
  balance: 0.95

curriculum:
  - opponent: self

openings:
  share: 0.95
  min_plies: 1
  max_plies: 32

evaluation:
  every: 250_000
  opponents: ["alphabeta:depth=4"]
  games: 1000
