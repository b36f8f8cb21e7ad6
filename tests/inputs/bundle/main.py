import json
from pathlib import Path

SITE = Path("/kaggle_simulations/agent")


def agent(observation, configuration):
    folder = SITE if SITE.is_dir() else Path(configuration["__raw_path__"]).parent
    return next(c for c in json.loads((folder / "order.json").read_text()) if not observation.board[c])
