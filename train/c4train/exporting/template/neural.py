"""The agent. Its model is TorchScript, and has the network's features and its mask inside.

The model takes int8 (1, rows, columns, 2): the discs of the side to move, and the opponent's, top row first. It gives a
score for each column.
"""

from functools import lru_cache
from typing import Any

import torch

from c4train.exporting.template.kaggle import check_game, field, stored_file
from c4train.exporting.template.stored import SETTINGS


@lru_cache(1)
def model() -> Any:
    return torch.jit.load(stored_file(), map_location="cpu")


def agent(observation: Any, configuration: Any = None) -> int:
    check_game(configuration)
    grid = torch.tensor(field(observation, "board")).reshape(1, SETTINGS["rows"], SETTINGS["columns"])
    mark = 1 + int((grid != 0).sum()) % 2
    with torch.no_grad():
        scores = model()(torch.stack([grid == mark, grid == 3 - mark], dim=3).to(torch.int8))
    return int(scores[0].argmax())
