"""All that one thread's search knows, as a record, so that the recursion passes one pointer."""

from functools import cache
from typing import Any

import numpy as np

from c4agents.solver.scores import win_score
from c4agents.solver.zugzwang import claimed_rows
from c4env.game.bitboard import Bits, Shape, line_starts, position_key, shape_of, shared_key
from c4env.game.board import Board
from c4env.game.cell_arrays import from_integers
from c4env.runtime.kernels import Array, inline
from c4env.runtime.splitmix import scrambled
from c4env.runtime.wide import with_low_word

NO_LIMIT = 2**62  # on the nodes
SLOTS = 16  # room for one position's moves
_MIRROR_PLIES = 16  # later than this, a position's mirror image hardly ever comes up in the same search
_GUIDED_PLIES, _UNGUIDED_CELLS = 18, 24  # past both of these, a guide costs more time than it saves
_SETS_OF_CELLS = ("bottom_row", "all_cells", "claimed")

Search = Any


@cache
def _search_type(board: Board) -> np.dtype[np.void]:
    """It starts with the board's fields, so it also serves as the `Shape`."""
    numbers = [*Shape._fields, "claimed"]
    numbers += ["book_keys", "book_scores", "book_size", "book_first_ply", "book_last_ply"]
    numbers += ["halt", "nodes", "node_limit", "busy", "mirror_plies", "guided_plies", "guide"]
    fields: list[Any] = [(name, board.dtype if name in _SETS_OF_CELLS else np.int64) for name in numbers]
    fields += [("code", np.asarray(board.code).dtype), ("likings", np.int64, SLOTS)]
    fields += [(name, np.int64, board.width) for name in ("column_at", "lines_at")]  # by bit
    fields += [(name, np.int64, board.width) for name in ("table", "table_shift")]  # these and the rest by ply
    fields += [("ranks", np.int64, board.width * SLOTS)]
    fields += [(name, board.dtype, board.width * SLOTS) for name in ("move_cells", "move_threats", "move_hashes")]
    return np.dtype(fields, align=True)


def blank_search(board: Board) -> Array:
    """One record, with no table and no book."""
    shape, search = shape_of(board.code), np.zeros(1, _search_type(board))
    for name, value in (shape._asdict() | {"code": board.code, "claimed": claimed_rows(shape)}).items():
        search[name] = from_integers([value], board) if name in _SETS_OF_CELLS else value
    search["mirror_plies"], search["guided_plies"] = _MIRROR_PLIES, max(_GUIDED_PLIES, board.cells - _UNGUIDED_CELLS)
    search["book_first_ply"] = board.cells + 1
    search["column_at"] = np.arange(board.width) // shape.stride
    for step in (1, shape.across, shape.rising, shape.falling):
        starts = line_starts(shape.all_cells, step, shape)
        for offset in range(board.connect):
            search["lines_at"] += [starts << offset * step >> bit & 1 for bit in range(board.width)]
    return search


@inline
def win_at(plies: int, s: Search) -> int:
    """The score of a win by the move that is played after `plies` others."""
    return win_score(s.cells - plies)


@inline
def hash_of(own: Bits, occupied: Bits, with_mirror: bool, shape: Shape) -> int:
    """It is as wide as the key, and no other key has it."""
    key = shared_key(own, occupied, shape) if with_mirror else position_key(own, occupied)
    return with_low_word(key, scrambled(key))
