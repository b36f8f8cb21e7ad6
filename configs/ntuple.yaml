# An n-tuple network learns by playing itself, and plays well in positions that it has never seen.
# Afterwards: c4 grade runs/ntuple, and with search: c4 grade runs/ntuple:depth=7

seed: 0
board: 7x6
games: 8_000_000
round_games: 2048

learner:
  kind: ntuple
  patterns: 128            # drawn at random from the seed
  cells: 9                 # in each pattern; one more about doubles the memory
  shape: lines             # each pattern grows from a line of four; `walks` start anywhere, and learn less
  step: 0.8                # the share of an error that one update removes
  anneal_games: 8_000_000  # the step falls in a line to 1% by then, so change this along with `games`
  trace: 0.7               # lambda: 0 learns from the next position alone, and 1 from the final result alone
  exploration: 0.07        # the share of moves that are random

curriculum:
  - opponent: self         # or a mix, such as {self: 8, pool: 1, "alphabeta:depth=4": 1}

openings:                  # random starts show it positions that its own play would never reach
  share: 0.9
  min_plies: 1
  max_plies: 22

evaluation:
  every: 400_000
  opponents: ["alphabeta:depth=4"]
