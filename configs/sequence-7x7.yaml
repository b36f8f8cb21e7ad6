# The default recipe on the 7x7 board. sequence.yaml explains the options.

seed: 0
board: 7x7
games: 1_000_000
round_games: 256

learner:
  kind: sequence
  guide: lines

curriculum:
  - opponent: random
    games: 2048
  - opponent:        # a weighted mix
      alphabeta:depth=4: 9
      random: 1

evaluation:
  every: 50_000
  opponents: [random, "alphabeta:depth=4"]
  score_from: both   # it learns lines of play, so the games from the empty board count too

checkpoints:
  every: 200_000
