# The n-tuple recipe on the 7x7 board. ntuple.yaml explains the options.

seed: 0
board: 7x7
games: 6_000_000
round_games: 2048

learner:
  kind: ntuple
  cells: 8
  shape: lines
  anneal_games: 6_000_000

curriculum:
  - opponent: self

openings:
  share: 0.95
  max_plies: 10

evaluation:
  every: 300_000
  opponents: ["alphabeta:depth=4"]
  games: 1000
