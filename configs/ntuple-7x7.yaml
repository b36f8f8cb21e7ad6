# The n-tuple recipe on the 7x7 board. ntuple.yaml explains the options.

seed: 0
board: 7x7
games: 8_000_000
round_games: 8192

learner:
  kind: ntuple
  patterns: 64
  cells: 7
  shape: lines
  entries: vectors
  hidden: 64
  threats: true
  head_step: 0.001
  adaptive: false
  shuffle: false
  anneal_games: auto
  balance: 0.95

curriculum:
  - opponent: self

openings:
  share: 0.95
  min_plies: 1
  max_plies: 24

evaluation:
  every: 400_000
  opponents: ["alphabeta:depth=4"]
  games: 1000
