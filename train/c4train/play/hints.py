"""The move that the terminal and the page suggest."""

from functools import cache

import numpy as np

from c4agents.stored.trained import SHIPPED
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player.agents import make_player

_player = cache(make_player)


def adviser(board: Board) -> str:
    return "master" if board in SHIPPED["master"] else "alphabeta:depth=8"


def hint(position: Positions) -> int:
    """A column, counted from 1."""
    return int(_player(adviser(position.board), position.board).choose(position, np.random.default_rng(0))[0]) + 1
