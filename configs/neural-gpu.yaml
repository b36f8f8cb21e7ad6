# The `neural` recipe's method on a far larger network, for a CUDA GPU. Needs the neural extra.
# Afterwards, on any machine: c4 grade runs/neural-gpu, and with search: c4 grade runs/neural-gpu:depth=5

seed: 0
board: 7x6
round_games: 65_536        # games that are played at once, which is what fills the GPU
first_round_games: 4096    # rounds grow from this, since a young network changes quickly

stop:
  minutes: 9

learner:
  kind: neural
  method: value
  network: mlp
  width: 1024
  blocks: 4
  device: cuda             # on a CPU this recipe would learn next to nothing in its time
  precision: bfloat16      # 16-bit arithmetic, with the weights kept in 32 bits
  cuda_graph: true         # one launch for each update
  learning_rate: 2e-3
  anneal_games: auto
  weight_decay: 0.05
  batch: 16_384            # lower it if the GPU runs out of memory

curriculum:
  - opponent: self

openings:
  share: 0.9
  min_plies: 1
  max_plies: 16

evaluation:
  every: 2_000_000
  opponents: ["alphabeta:depth=4"]
