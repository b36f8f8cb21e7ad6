# The run behind the built-in player `master` on 7x7. ntuple.yaml explains the options.

seed: 0
board: 7x7
games: 11_000_000
round_games: 8192

learner:
  kind: ntuple
  patterns: 64
  cells: 8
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
  max_plies: 24

evaluation:
  every: 1_000_000
  opponents: ["alphabeta:depth=4"]
