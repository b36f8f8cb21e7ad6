# An n-tuple network learns by playing itself, and plays well in positions that it has never seen.
# Afterwards: c4 grade runs/ntuple, and with search: c4 grade runs/ntuple:effort=10000

seed: 0
board: 7x6
games: 12_000_000
round_games: 8192

learner:
  kind: ntuple
  patterns: 64        # drawn at random from the seed
  cells: 8            # in each pattern; one more about doubles the memory
  shape: lines        # each pattern grows from a line of four; `walks` start anywhere, and learn less
  entries: vectors    # eight numbers in each table entry, whose sum goes through a small head
  hidden: 64          # the head's hidden units
  threats: true       # one more table for each column, of both sides' threats in it
  step: 0.8           # about the share of an error that one update removes
  head_step: 0.01     # the head's step, as a share of `step`
  adaptive: true      # entries that are rarely read get more of each change than common ones
  shuffle: true       # a round's positions are learned in a random order
  anneal_games: auto  # the step falls in a line to 1% by the end of the run
  trace: 0.7          # lambda: 0 learns from the next position alone, and 1 from the final result alone
  exploration: 0.07   # the share of moves that are random
  balance: 0.95       # an opening that has already decided the game is drawn again, with up to this chance

curriculum:
  - opponent: self    # or a mix, such as {self: 8, pool: 1, "alphabeta:depth=4": 1}

openings:             # random starts show it positions that its own play would never reach
  share: 0.95
  min_plies: 1
  max_plies: 20

evaluation:
  every: 600_000
  opponents: ["alphabeta:depth=4"]
