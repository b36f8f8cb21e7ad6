# The n-tuple recipe on the 7x7 board. ntuple.yaml explains the options.

seed: 0
board: 7x7
games: 4_000_000
round_games: 2048

learner:
  kind: ntuple
  anneal_games: 4_000_000

curriculum:
  - opponent: self

openings:
  share: 0.9
  max_plies: 22

evaluation:
  every: 200_000
  opponents: ["alphabeta:depth=4"]
  games: 1000
