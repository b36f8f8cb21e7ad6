# c4 train my_method.yaml --import my_method

games: 100_000
round_games: 512
learner:
  kind: neural
  method: a2c
  bonus: 0.02
  learning_rate: 2e-3
curriculum: self
openings: {share: 0.9}
evaluation: {every: 20_000, opponents: [tactical]}
