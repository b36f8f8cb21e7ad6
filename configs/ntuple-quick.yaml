# About a minute of self-play, for an agent that plays well in positions that it has never seen.
# Afterwards: c4 grade runs/ntuple-quick, and with search: c4 grade runs/ntuple-quick:effort=10000
# ntuple.yaml explains the options.

seed: 0
board: 7x6
games: 2_000_000
round_games: 4096

learner:
  kind: ntuple
  patterns: 64
  cells: 6
  shape: lines
  entries: vectors
  hidden: 64
  threats: true
  head_step: 0.001
  adaptive: false
  shuffle: false
  anneal_games: auto
  trace: 0.8
  balance: 0.95

curriculum:
  - opponent: self

openings:
  share: 0.95
  min_plies: 1
  max_plies: 20

evaluation:
  every: 200_000
  opponents: ["alphabeta:depth=4"]
