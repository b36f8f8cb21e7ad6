"""What players that score columns in a kernel have in common, and which moves a learner may consider."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from c4env.errors import one_of
from c4env.game.bitboard import landing_cell, sensible_moves, shape_of
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.game.repeats import with_repeats, without_repeats
from c4env.player import check_board
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.threads import split_search

WIN = 999_999.0
_WORTH_MERGING = 1.0  # microseconds a position, above which looking for repeats in a batch pays


@dataclass(frozen=True)
class BotForm:
    """A bot's portable form, in which it travels with an agent that it guides."""

    kind: str
    settings: dict[str, object] = field(default_factory=dict)


def score_columns(
    work: Callable[..., None], board: Board, positions: Positions, microseconds: float, *settings: object
) -> Array:
    """Run `work(start, stop, halt, code, bits, scores, *settings)`, which leaves -inf in columns that it skips."""
    check_board(board, positions)
    if microseconds > _WORTH_MERGING and len(positions) > 8:
        positions, copies = without_repeats(positions)
    else:
        copies = None
    scores = np.full((len(positions), board.columns), -np.inf)
    split_search(work, len(positions), microseconds, board.code, positions.bits, scores, *settings)
    return scores if copies is None else with_repeats(scores, copies)


def sensible_columns(positions: Positions) -> Array:
    """(n, columns) bool: the wins in one; failing those, the moves that don't lose at once; failing those, all.

    >>> sensible_columns(Positions.from_moves(["12121"])).nonzero()[1].tolist()
    [0]
    """
    out = np.empty((len(positions), positions.board.columns), np.bool_)
    _sensible(positions.board.code, positions.bits, out)
    return out


@kernel
def _sensible(code: int, bits: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        moves = sensible_moves(bits[i, 0], bits[i, 1], shape)
        for column in range(shape.columns):
            out[i, column] = moves & landing_cell(bits[i, 1], column, shape) != 0


Mask = Literal["sensible", "legal"]


def is_sensible(mask: str) -> bool:
    return one_of("mask", mask, get_args(Mask)) == "sensible"


def allowed_columns(positions: Positions, mask: Mask) -> Array:
    """(n, columns) bool."""
    return sensible_columns(positions) if is_sensible(mask) else positions.masks()
