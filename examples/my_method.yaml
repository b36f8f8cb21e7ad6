# c4 train my_method.yaml --import my_method

games: 100_000
round_games: 512
learner:
  kind: neural
  method: a2c
  method_options: {bonus: 0.02}
  learning_rate: 2e-3
  anneal_games: auto
curriculum: self
openings: {share: 0.9}
evaluation: {every: 20_000, opponents: [tactical]}
