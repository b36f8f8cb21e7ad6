# About a minute of self-play, for an agent that plays well in positions that it has never seen.
# Afterwards: c4 grade runs/ntuple-quick, and with search: c4 grade runs/ntuple-quick:effort=10000
# ntuple.yaml explains the options.

seed: 0
board: 7x6
games: 1_500_000
round_games: 4096

learner:
  kind: ntuple
  patterns: 48
  cells: 7
  shape: lines
  entries: vectors
  hidden: 64
  threats: true
  anneal_games: auto
  balance: 0.95

curriculum:
  - opponent: self

openings:
  share: 0.95
  min_plies: 1
  max_plies: 20

evaluation:
  every: 150_000
  opponents: ["alphabeta:depth=4"]
