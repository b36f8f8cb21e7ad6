"""Your Connect Four agent. Hand in this file or, if it needs others, a .zip of them all.

Keep `agent` as the last function in the file: the last one is the one that is called.
"""

import random


def open_columns(board, columns):
    """`board` is a flat list, top row first, with 0 for an empty cell, 1 for the first player and 2 for the second."""
    return [column for column in range(columns) if board[column] == 0]


def agent(observation, configuration):
    """Return a column, counted from 0. Your discs are `observation.mark`, and `configuration.inarow` of them win."""
    return random.choice(open_columns(observation.board, configuration.columns))
