import json
from pathlib import Path


def agent(observation, configuration):
    order = json.loads(Path("/kaggle_simulations/agent/order.json").read_text())
    return next(c for c in order if not observation.board[c])
