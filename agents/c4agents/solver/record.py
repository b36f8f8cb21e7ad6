"""All that one thread's search knows, as a record, so that the recursion passes one pointer."""

from typing import Any

import numpy as np

from c4agents.solver.scores import win_score
from c4agents.solver.zugzwang import claimed_rows
from c4env.game.bitboard import Bits, Shape, line_starts, position_key, shape_of, shared_key
from c4env.game.board import Board
from c4env.runtime.kernels import Array, inline
from c4env.runtime.splitmix import scrambled

NO_LIMIT = 2**62  # on the nodes
SLOTS = 16  # room for one position's moves
_MIRROR_PLIES = 16  # later than this, a position's mirror image hardly ever comes up in the same search
_GUIDED_PLIES = 18  # later than this, a guide costs more time than it saves

# It starts with the board's fields, so it also serves as the `Shape`.
SEARCH = np.dtype(
    [(name, np.int64) for name in (*Shape._fields, "code", "claimed")]
    + [(name, np.int64) for name in ("table", "table_shift")]
    + [(name, np.int64) for name in ("book_keys", "book_scores", "book_size", "book_first_ply", "book_last_ply")]
    + [(name, np.int64) for name in ("halt", "nodes", "node_limit", "busy")]
    + [(name, np.int64) for name in ("mirror_plies", "guided_plies", "guide")]
    + [("likings", np.int64, SLOTS)]
    + [(name, np.int64, 64) for name in ("column_at", "lines_at")]  # by bit
    + [(name, np.int64, 64 * SLOTS) for name in ("ranks", "move_cells", "move_threats", "move_hashes")],  # by ply
    align=True,
)
Search = Any


def blank_search(board: Board) -> Array:
    """One record, with no table and no book."""
    shape = shape_of(board.code)
    search = np.zeros(1, SEARCH)
    for name, value in zip(Shape._fields, shape, strict=True):
        search[name] = value
    search["code"], search["claimed"] = board.code, claimed_rows(shape)
    search["mirror_plies"], search["guided_plies"] = _MIRROR_PLIES, _GUIDED_PLIES
    search["book_first_ply"] = board.cells + 1
    search["column_at"] = np.arange(64) // shape.stride
    for step in (1, shape.across, shape.rising, shape.falling):
        starts = line_starts(shape.all_cells, step, shape)
        for offset in range(board.connect):
            search["lines_at"] += [starts << offset * step >> bit & 1 for bit in range(64)]
    return search


@inline
def win_at(plies: int, s: Search) -> int:
    """The score of a win by the move that is played after `plies` others."""
    return win_score(s.cells - plies)


@inline
def hash_of(own: Bits, occupied: Bits, with_mirror: bool, shape: Shape) -> int:
    return scrambled(shared_key(own, occupied, shape) if with_mirror else position_key(own, occupied))
