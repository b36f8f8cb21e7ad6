"""How many positions a book would have. They are estimated, since listing too many takes seconds and gigabytes."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

import numpy as np

from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.positions import Positions

MAX_POSITIONS = 20_000_000
_SAMPLE = 1_500


def check_size(board: Board, last_ply: int) -> None:
    for ply, total in enumerate(accumulate(estimated_layer_sizes(board, last_ply))):
        if total > MAX_POSITIONS:
            raise InputError(
                f"A {board} book to ply {last_ply} would pass the limit of {MAX_POSITIONS:,} positions. "
                f"Give a ply of at most {ply - 1}."
            )


def estimated_layer_sizes(board: Board, last_ply: int) -> Iterator[float]:
    """The entries that each ply adds. A seeded sample gives each ply's growth: children over parents a child."""

    @cache
    def can_arise(own: int, occupied: int) -> bool:
        return not occupied or any(can_arise(*earlier) for earlier in _taken_back(own, occupied))

    rng = np.random.default_rng(0)
    sample, size = Positions.from_moves([""], board), 1.0
    for _ in range(last_ply + 1):
        yield size / 2  # a mirror pair has one entry
        children = live_children(sample)
        if not len(children):
            return
        drawn = children[rng.choice(len(children), _SAMPLE)]
        parents = [sum(can_arise(*earlier) for earlier in _taken_back(*bits)) for bits in drawn.bits.tolist()]
        shares = 1 / np.array(parents)
        size *= len(children) / len(sample) * shares.mean()
        sample = drawn[rng.choice(_SAMPLE, _SAMPLE, p=shares / shares.sum())]


def live_children(positions: Positions) -> Positions:
    """What each move that doesn't end the game leads to, with repeats."""
    parents, columns = np.nonzero(positions.masks())
    children = positions[parents].play(columns)
    return children[~children.finished()]


def _taken_back(own: int, occupied: int) -> Iterator[tuple[int, int]]:
    """The position before, for each top disc of the side that has just moved."""
    theirs = own ^ occupied
    top_discs = theirs & ~(occupied >> 1)
    while top_discs:
        disc = top_discs & -top_discs
        top_discs ^= disc
        yield theirs ^ disc, occupied ^ disc
