# The run behind the built-in player `master` on 7x7. make_master.py takes it from there.
base: ntuple
board: 7x7
games: 11_000_000
openings:
  max_plies: 24
evaluation:
  every: 1_000_000
