# The recipe of the agent that ships as `champion`: the n-tuple recipe with larger patterns, trained for longer.
# Its search depth is set when it is packed; see docs/results.md.

seed: 0
board: 7x6
games: 16_000_000
round_games: 2048

learner:
  kind: ntuple
  cells: 10
  anneal_games: 16_000_000

curriculum:
  - opponent: self

openings:
  share: 0.85
  max_plies: 18

evaluation:
  every: 800_000
  opponents: ["alphabeta:depth=4"]
