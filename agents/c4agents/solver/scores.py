"""What a solver score means.

A score is for the side to move: 0 is a draw, a win counts the discs that the winner still has in hand before its
winning move, and a loss is the negative of the opponent's win.
"""

from typing import TypeVar

import numpy as np

from c4env.runtime.kernels import Array, inline

UNKNOWN = -128  # in place of a score or a column that was not found in time
FULL = -127  # in place of a full column's score

Count = TypeVar("Count", int, Array)


@inline
def win_score(empty_cells: Count) -> Count:
    """The score of a win by a move that is played on a board with this many empty cells."""
    return (empty_cells + 1) >> 1


def plies_left(cells: int, plies: Array, scores: Array) -> Array:
    """How much longer the game lasts with perfect play."""
    scores = np.asarray(scores, np.int64)
    winners_turn = plies + (scores < 0)
    before_winning_move = cells + 1 - 2 * np.abs(scores)
    before_winning_move -= (before_winning_move - winners_turn) % 2
    return np.where(scores == 0, cells, before_winning_move + 1) - plies
