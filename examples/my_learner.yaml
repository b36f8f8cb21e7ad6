# Trains the learner in my_learner.py: c4 train my_learner.yaml --import my_learner

games: 50_000
learner:
  kind: linear-q
  epsilon: 0.1
curriculum: random
evaluation:
  every: 5000
  opponents: [random, tactical]
