"""The agent. Its `model`, above, has the network's features and its mask inside.

The model takes int8 (1, rows, columns, 2): the discs of the side to move, and the opponent's, top row first. It gives a
score for each column.
"""

from functools import lru_cache
from typing import Any

import torch

from c4train.exporting.template.kaggle import check_game, field, stored_file
from c4train.exporting.template.stored import SETTINGS, model


@lru_cache(1)
def weights() -> Any:
    return torch.load(stored_file(), weights_only=True)


def agent(observation: Any, configuration: Any = None) -> int:
    check_game(configuration)
    grid = torch.tensor(field(observation, "board")).reshape(1, SETTINGS["rows"], SETTINGS["columns"])
    mark = 1 + int((grid != 0).sum()) % 2
    with torch.no_grad():
        scores = model(weights(), torch.stack([grid == mark, grid == 3 - mark], dim=3).to(torch.int8))
    return int(scores[0].argmax())
