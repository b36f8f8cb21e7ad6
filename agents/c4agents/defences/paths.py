"""Finds the moves that led to a position, so that a tree need keep only its newest layer."""

from collections.abc import Callable

import numpy as np

from c4env.errors import InputError
from c4env.game.positions import Positions, plain_keys
from c4env.game.repeats import without_repeats
from c4env.runtime.kernels import Array

Moves = Callable[[Positions], Array]  # (n, columns) bool: the columns that may be played in positions of one ply


def path_to(ends: Positions, root: Positions, moves: Moves) -> tuple[list[int], int]:
    """The columns of one way from `root` to any of the `ends`, by `moves` alone, and the index of that end.

    Taking discs back gives every position from which an end can be reached. The way then leads forward through those.
    """
    layers = [ends]
    for _ in range(int(ends.plies()[0] - root.plies()[0])):
        earlier, columns = _taken_back(layers[-1], root)
        earlier = earlier[moves(earlier)[np.arange(len(earlier)), columns]]
        layers.append(without_repeats(earlier)[0])
        if not len(earlier):
            raise InputError("This player no longer plays the moves that it did, so it uses chance or memory.")
    line: list[int] = []
    here = root
    for layer in layers[-2::-1]:
        columns = np.flatnonzero(moves(here)[0] & here.masks()[0])
        children = here[np.zeros(len(columns), int)].play(columns)
        step = int(np.isin(plain_keys(children), plain_keys(layer)).argmax())
        line, here = [*line, int(columns[step])], children[step]
    return line, int((plain_keys(ends) == plain_keys(here)).argmax())


def _taken_back(positions: Positions, root: Positions) -> tuple[Positions, Array]:
    """The positions before, and the columns, for each top disc that the last mover has played since `root`."""
    own, occupied = positions.bits.view(np.uint64).T
    theirs, cells = own ^ occupied, np.uint64(1) << np.arange(64, dtype=np.uint64)
    top_discs = theirs & ~(occupied >> np.uint64(1)) & ~root.bits.view(np.uint64)[0, 1]
    rows, bits = np.nonzero(top_discs[:, None] & cells)
    earlier = np.stack([theirs[rows] ^ cells[bits], occupied[rows] ^ cells[bits]], axis=1)
    return Positions(positions.board, earlier.view(np.int64)), bits // (positions.board.rows + 1)
