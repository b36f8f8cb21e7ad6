"""The positions on which an exported agent is compared with the original."""

import numpy as np

from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import RandomPlayer

_GAMES = 6


def trial_positions(board: Board) -> Positions:
    """Every position of a few random games."""
    rng, live, layers = np.random.default_rng(0), Positions.from_moves([""] * _GAMES, board), []
    while len(live):
        layers.append(live.bits)
        live = live.play(RandomPlayer(board).choose(live, rng))
        live = live[~live.finished()]
    return Positions(board, np.concatenate(layers))
