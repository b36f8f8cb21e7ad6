# The default recipe: a guided sequence learner goes from losing to the alpha-beta bot to beating it.
# It memorises lines of play, so compare its results from the empty board with those from random openings.
# Change any value with --set, such as: c4 train sequence --set learner.decay=0.9

seed: 0
board: 7x6
games: 1_000_000     # the budget
round_games: 256     # games between two updates; against a strong opponent, small rounds learn much sooner

learner:
  kind: sequence
  guide: lines       # any bot, or none; a guided learner always takes a win and blocks a loss
  bonus: 3           # added to the guide's best columns
  decay: 0.7         # a move that is k of its own moves from the end earns result * decay ** k
  temperature: 1     # of the softmax in training; higher explores more
  memory_mb: 128     # when the table is full, the half with the fewest games is forgotten

curriculum:          # a stage ends after `games`, or on reaching `score`; the last one never ends
  - opponent: random
    games: 100_000
  - opponent: alphabeta:depth=4

evaluation:          # the first is of the untrained agent
  every: 25_000
  opponents: [random, "alphabeta:depth=4"]
  games: 400         # for each opponent and kind of start, half in each seat
  opening_plies: 4
  score_from: both   # it learns lines of play, so the games from the empty board count too

checkpoints:
  every: 200_000
  keep: 3            # beside the newest and the best
