"""The agent.

An *exception* is a position in which it plays a recorded move. It was proven to play well from its `proven_from`
positions with those and no search, so in a game that has passed through one of them, it doesn't search.
"""

import math
import time
from functools import lru_cache
from typing import Any

import numpy as np

from c4train.exporting.template.kaggle import check_game, field, stored_file
from c4train.exporting.template.network import Network
from c4train.exporting.template.rules import Rules, count
from c4train.exporting.template.selective_search import Search
from c4train.exporting.template.stored import SETTINGS

SHARE_OF_CLOCK = 0.85  # of the time for a move. The game's extra time is kept for loading, and for a busy machine


class Player:
    def __init__(self) -> None:
        arrays = np.load(stored_file())
        self.rules = Rules(SETTINGS["columns"], SETTINGS["rows"], SETTINGS["inarow"])
        self.network = Network(self.rules, arrays)
        self.exceptions = dict(arrays["exceptions"].tolist())  # own + occupied: column

    def column(self, board: list[int], deadline: float) -> int:
        own, occupied = self.rules.position(board)
        if own + occupied in self.exceptions or self._is_proven(own, occupied):
            return self.rules.column_of(self._unsearched(own, occupied))
        search = Search(self.network, deadline, SETTINGS["depth"], SETTINGS["effort"])
        return self.rules.column_of(search.best_cell(own, occupied))

    def _unsearched(self, own: int, occupied: int) -> int:
        if own + occupied in self.exceptions:
            return self.rules.playable(occupied) & self.rules.column_cells[self.exceptions[own + occupied]]
        return Search(self.network, math.inf, depth=1).best_cell(own, occupied)

    def _is_proven(self, final_own: int, final: int) -> bool:
        """Whether its moves without search, and any replies, lead to this position from a proven one."""
        waiting = [self._after(moves) for moves in SETTINGS["proven_from"] if (count(final) - len(moves)) % 2 == 0]
        met = set()
        while waiting:
            own, occupied = waiting.pop()
            if (own, occupied) == (final_own, final):
                return True
            if occupied in met or occupied & ~final or own != final_own & occupied:
                continue
            met.add(occupied)
            cell = self._unsearched(own, occupied)
            if cell & final_own:
                replies = self.rules.playable(occupied | cell) & (final ^ final_own)
                waiting += [(own | cell, occupied | cell | reply) for reply in self.rules.each(replies)]
        return False

    def _after(self, moves: str) -> tuple[int, int]:
        own = occupied = 0
        for mark in moves:
            column = int(mark) - 1 if mark.isdigit() else ord(mark) - ord("a")
            cell = self.rules.playable(occupied) & self.rules.column_cells[column]
            own, occupied = own ^ occupied, occupied | cell
        return own, occupied


@lru_cache(1)
def player() -> Player:
    return Player()


def agent(observation: Any, configuration: Any = None) -> int:
    deadline = time.monotonic() + SHARE_OF_CLOCK * field(configuration, "actTimeout", 2)
    check_game(configuration)
    return player().column([int(mark) for mark in field(observation, "board")], deadline)
