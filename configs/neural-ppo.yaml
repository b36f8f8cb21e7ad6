# Masked PPO: a short start against `random`, and then mostly self-play. Needs the neural extra.
# The agent plays its policy head; runs/neural-ppo:depth=1 plays by its values instead.

seed: 0
board: 7x6
games: 400_000
round_games: 1400

learner:
  kind: neural
  method: ppo
  learning_rate: 6e-3
  anneal_games: auto
  weight_decay: 0.01
  batch: 2048
  epochs: 2                # passes over each round's moves
  trace: 0.72              # lambda, for the advantages
  clip: 0.2
  entropy: 0.2             # the bonus that keeps the policy exploring

curriculum:
  - opponent: random
    games: 5000
  - opponent:
      self: 90
      alphabeta:depth=2: 8
      pool: 1              # its frozen past selves
      random: 1

pool:
  size: 4                  # the latest snapshots
  every: 60_000            # games between two of them

openings:
  share: 0.9
  max_plies: 13

evaluation:
  every: 30_000
  opponents: [random, "alphabeta:depth=2"]
  games: 1000
