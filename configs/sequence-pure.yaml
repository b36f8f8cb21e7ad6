# The sequence learner with no help: it starts at random, and learns by mass play against a random opponent.

seed: 0
board: 7x6
games: 2_000_000
round_games: 8192    # a weak opponent allows large rounds, which are faster

learner:
  kind: sequence
  guide: none
  decay: 0.7
  temperature: 1
  memory_mb: 32      # a small table is quicker, and loses only the positions that hardly ever come up

curriculum:
  - opponent: random

evaluation:
  every: 125_000
  opponents: [random]
  games: 1000
  score_from: both   # it learns lines of play, so the games from the empty board count too

checkpoints:
  every: 1_000_000
