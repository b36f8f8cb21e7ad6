# The run that made the built-in `champion`: an n-tuple network with one number in each entry.
# The `ntuple` recipe learns more in the same time, and explains the options.

seed: 0
board: 7x6
games: 8_000_000
round_games: 2048

learner:
  kind: ntuple
  patterns: 128
  cells: 9
  shape: walks
  entries: numbers
  shuffle: false
  balance: 0
  anneal_games: auto

curriculum:
  - opponent: self

openings:
  share: 0.9
  min_plies: 1
  max_plies: 22

evaluation:
  every: 400_000
  opponents: ["alphabeta:depth=4"]
