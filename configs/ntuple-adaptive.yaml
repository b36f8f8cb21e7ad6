# The n-tuple recipe with adaptive steps: fewer errors from the same games, in up to half as long again.

base: ntuple

learner:
  adaptive: true   # entries that are rarely read get more of each change than common ones
  shuffle: true    # a round's positions are learned in a random order
  head_step: 0.01  # the head's step, as a share of `step`
