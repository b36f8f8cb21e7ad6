# The run behind the built-in player `master` on 7x6. make_master.py takes it from there.
base: ntuple
seed: 1
learner:
  head_step: 0.001
  adaptive: false
  shuffle: false
