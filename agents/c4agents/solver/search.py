"""The solver's kernels: a null-window search, and the questions that are answered with it."""

from typing import Any

import numpy as np

from c4agents.solver.guide import PLACES, like_moves
from c4agents.solver.scores import win_score
from c4agents.solver.table import UNBOUNDED, best_column, bucket_of, look_up, lower_bound, remember, upper_bound
from c4agents.solver.zugzwang import follower_bound
from c4env.bitboard import (
    STANDARD_CODE,
    Bits,
    Shape,
    after_move,
    central_column,
    landing_cell,
    mirrored,
    moves_that_survive,
    playable_cells,
    position_key,
    shape_of,
    shared_key,
    threats,
    winning_moves,
)
from c4env.chance import scrambled
from c4env.kernels import Array, inline, kernel
from c4env.machine import count_bits, load, load_byte, lowest_index, prefetch, store

UNKNOWN = -128  # in place of a score or a column that was not found in time
FULL = -127  # in place of a full column's score
SCORE, COLUMNS, MOVE = range(3)  # the questions

CLAIMS = 2**12  # words in which the threads on one position note the moves that they are searching

_STOPPED = 1000
_BASE_PROMISE, _REMEMBERED_PROMISE = 1000, 50
_ZUGZWANG_SCORE = 3  # odd and even threats seldom prove more than this
_PROBE_CELLS, _SHARE_CELLS = 14, 20
_SLOTS = 16  # room for one position's moves
_GUIDED_PLIES = 18  # later than this, a guide costs more time than it saves
_MIRROR_PLIES = 16  # later than this, a position's mirror image hardly ever comes up in the same search

# One thread's search. It is a record, so that the recursion passes one pointer, and it also serves as the `Shape`.
SEARCH = np.dtype(
    [(name, np.int64) for name in Shape._fields]
    + [
        (name, np.int64)
        for name in ("code", "claimed", "table", "table_shift", "book_keys", "book_scores", "book_size")
    ]
    + [(name, np.int64) for name in ("book_first_ply", "book_last_ply", "halt", "nodes", "node_limit", "claims")]
    + [("guide", np.int64), ("likings", np.int64, _SLOTS), ("places", np.uint32, (2, PLACES))]
    + [(name, np.int64, 64) for name in ("column_at", "lines_at")]
    + [(name, np.int64, 64 * _SLOTS) for name in ("ranks", "move_cells", "move_threats", "move_hashes")],
    align=True,
)
Search = Any


@inline
def _win_at(plies: int, s: Search) -> int:
    """The score of a win by the move that is played after `plies` others."""
    return win_score(s.cells - plies)


@inline
def _hash(own: Bits, occupied: Bits, plies: int, s: Search) -> int:
    return scrambled(shared_key(own, occupied, s) if plies <= _MIRROR_PLIES else position_key(own, occupied))


@inline
def _book_score(own: Bits, occupied: Bits, s: Search) -> int:
    key = shared_key(own, occupied, s)
    low, size = 0, s.book_size
    while size > 1:
        half = size >> 1
        low += half if load(s.book_keys + 8 * (low + half)) <= key else 0
        size -= half
    return load_byte(s.book_scores + low) if load(s.book_keys + 8 * low) == key else UNKNOWN


@inline
def _promise(cell: Bits, own_threats: Bits, their_threats: Bits, after: Bits, s: Search) -> int:
    """How early to try a move. The weights are those that searched the fewest nodes on random openings."""
    useful = own_threats & ~(their_threats << 1)
    playable = playable_cells(after, s)
    own_rows = ~s.claimed if s.cells - count_bits(after) & 1 else s.claimed  # its cells if the board fills up in turn
    return (
        _BASE_PROMISE
        + 10 * count_bits(useful)
        + 60 * count_bits(useful & playable)
        + 40 * count_bits(useful & playable << 1)
        + 30 * count_bits(useful & own_rows & ~playable)
        + 30 * count_bits(useful & useful << 1)
        - 30 * (cell << 1 & own_threats != 0)
        + 2 * (cell & own_rows != 0)
        + 4 * s.lines_at[lowest_index(cell)]
        - s.lines_at[lowest_index(cell) + 1]
        - 4 * count_bits(playable & s.claimed)
    )


@inline
def _rank_moves(
    s: Search, own: Bits, occupied: Bits, moves: Bits, their_threats: Bits, remembered: int, beta: int, shape: Shape
) -> int:
    """Fill the position's slots with its moves, unless one of them reaches `beta` with no search: return that bound."""
    plies = count_bits(occupied)
    for slot in range(plies * _SLOTS, plies * _SLOTS + count_bits(moves)):
        cell = moves & -moves
        moves ^= cell
        theirs, after = after_move(own, occupied, cell)
        hashed = _hash(theirs, after, plies + 1, shape)
        prefetch(bucket_of(s.table, s.table_shift, hashed))
        new_threats = threats(own | cell, after, shape)
        if not moves_that_survive(playable_cells(after, shape), new_threats):
            return _win_at(plies + 2, shape)
        if beta <= _ZUGZWANG_SCORE:
            bound = follower_bound(theirs, after, new_threats, s.claimed, shape)
            if bound >= beta:
                return bound
        promise = _promise(cell, new_threats, their_threats, after, s)
        if s.column_at[lowest_index(cell)] == remembered:
            promise += _REMEMBERED_PROMISE
        s.move_cells[slot], s.move_threats[slot], s.move_hashes[slot] = cell, new_threats, hashed
        s.ranks[slot] = promise * _SLOTS + slot % _SLOTS
    return -UNBOUNDED


@inline
def _probe_moves(s: Search, first: int, count: int, beta: int) -> int:
    """The best score among the moves that the table already decides. Those that fall short are struck off."""
    best = -UNBOUNDED
    for slot in range(first, first + count):
        hashed = s.move_hashes[slot]
        word = look_up(bucket_of(s.table, s.table_shift, hashed), hashed)
        if -upper_bound(word) >= beta:
            return -upper_bound(word)
        if -lower_bound(word) < beta:
            best, s.ranks[slot] = max(best, -lower_bound(word)), 0
    return best


@kernel
def _heed_guide(s: Search, own: Bits, occupied: Bits, first: int, count: int) -> None:
    like_moves(s.guide, own, occupied, s.move_cells[first : first + count], s.places, s.likings)
    for move in range(count):
        if s.ranks[first + move]:
            s.ranks[first + move] += _SLOTS * s.likings[move]


@inline
def _claim(s: Search, slot: int) -> int:
    """The address where threads say that they are searching this move."""
    return s.claims + 8 * (s.move_hashes[slot] & CLAIMS - 1)


@inline
def _next_move(s: Search, first: int, count: int, may_defer: bool) -> int:
    """Take the best-ranked move's slot, or -1. With `may_defer`, a move that another thread is on goes last."""
    while True:
        rank = 0
        for slot in range(first, first + count):
            rank = max(rank, s.ranks[slot])
        if not rank:
            return -1
        slot = first + (rank & _SLOTS - 1)
        if not (may_defer and rank >= 2 * _SLOTS and load(_claim(s, slot)) == s.move_hashes[slot]):
            s.ranks[slot] = 0
            return slot
        s.ranks[slot] = _SLOTS + slot - first


@kernel
def _search(s: Search, own: Bits, occupied: Bits, own_threats: Bits, their_threats: Bits, beta: int) -> int:
    """A lower bound on the score that is at least `beta`, or else an upper bound that is less.

    The side to move has no win in one.
    """
    s.nodes += 1
    plies = count_bits(occupied)
    moves = moves_that_survive(playable_cells(occupied, s), their_threats)
    if not moves:
        return -_win_at(plies + 1, s) if plies < s.cells else 0
    if plies >= s.cells - 2:
        return 0
    lower, upper = -_win_at(plies + 3, s), _win_at(plies + 2, s)
    if lower >= beta:
        return lower
    if upper < beta:
        return upper
    if s.book_first_ply <= plies <= s.book_last_ply:
        known = _book_score(own, occupied, s)
        if known != UNKNOWN:
            return known
    if s.nodes > s.node_limit or load(s.halt):
        return _STOPPED

    if moves & (moves - 1) == 0:  # a forced move isn't worth a place in the table
        theirs, after = after_move(own, occupied, moves)
        new_threats = threats(own | moves, after, s)
        bound = follower_bound(theirs, after, new_threats, s.claimed, s)
        if bound >= beta:
            return bound
        score = _search(s, theirs, after, their_threats & ~moves, new_threats, 1 - beta)
        return score if score == _STOPPED else -score

    hashed = _hash(own, occupied, plies, s)
    bucket = bucket_of(s.table, s.table_shift, hashed)
    word = look_up(bucket, hashed)
    lower, upper = max(lower, lower_bound(word)), min(upper, upper_bound(word))
    if lower >= beta:
        return lower
    if upper < beta:
        return upper
    remembered, flipped = best_column(word), False
    if plies <= _MIRROR_PLIES:
        key = position_key(own, occupied)
        flipped = mirrored(key, s) < key
        if flipped:
            remembered = s.columns - 1 - remembered

    if s.code == STANDARD_CODE:
        bound = _rank_moves(s, own, occupied, moves, their_threats, remembered, beta, shape_of(STANDARD_CODE))
    else:
        bound = _rank_moves(s, own, occupied, moves, their_threats, remembered, beta, s)
    if bound >= beta:
        return bound
    first, count = plies * _SLOTS, count_bits(moves)

    # Near the end of the game, waiting for memory or minding other threads costs more than it saves.
    best = _probe_moves(s, first, count, beta) if s.cells - plies > _PROBE_CELLS else -UNBOUNDED
    if best >= beta:
        return best
    if s.guide and plies < _GUIDED_PLIES:
        _heed_guide(s, own, occupied, first, count)
    nodes_before, shared = s.nodes, s.cells - plies > _SHARE_CELLS
    for tried in range(count):
        slot = _next_move(s, first, count, shared and tried > 0)
        if slot < 0:
            break
        cell = s.move_cells[slot]
        if shared:
            store(_claim(s, slot), s.move_hashes[slot])
        theirs, after = after_move(own, occupied, cell)
        score = -_search(s, theirs, after, their_threats & ~cell, s.move_threats[slot], 1 - beta)
        if shared:
            store(_claim(s, slot), 0)
        if score == -_STOPPED:
            return _STOPPED
        if score >= beta:
            column = s.column_at[lowest_index(cell)]
            remember(
                bucket, hashed, score, upper, s.columns - 1 - column if flipped else column, s.nodes - nodes_before
            )
            return score
        best = max(best, score)
    remember(bucket, hashed, lower, best, best_column(word), s.nodes - nodes_before)
    return best


@inline
def _test(s: Search, own: Bits, occupied: Bits, beta: int) -> int:
    """`_search` for any position in which nobody has a line."""
    if winning_moves(own, occupied, s):
        return _win_at(count_bits(occupied), s)
    return _search(s, own, occupied, threats(own, occupied, s), threats(own ^ occupied, occupied, s), beta)


@kernel
def _solve(s: Search, own: Bits, occupied: Bits) -> int:
    """The exact score, or UNKNOWN if the search was stopped."""
    plies = count_bits(occupied)
    low, high = -_win_at(plies + 1, s), _win_at(plies, s)
    while low < high:
        # Tests far from 0 are shallow, and so cheap: they come first.
        middle = low + high >> 1
        middle = min(middle, -(-low >> 1)) if middle <= 0 else max(middle, high >> 1)
        middle = max(low, min(middle, high - 1))
        bound = _test(s, own, occupied, middle + 1)
        if bound == _STOPPED:
            return UNKNOWN
        if bound > middle:
            low = bound
        else:
            high = bound
    return low


@kernel
def answer(searches: Array, thread: int, question: int, own: Bits, occupied: Bits, order: Array, out: Array) -> bool:
    """Write the SCORE, the score of all COLUMNS, or the first best MOVE in `order`. Returns False if stopped."""
    s = searches[thread]
    plies, wins = count_bits(occupied), winning_moves(own, occupied, s)
    if question == COLUMNS:
        for rank in range(s.columns):
            column = central_column(rank, s)
            cell = landing_cell(occupied, column, s)
            if not cell or cell & wins:
                out[column] = _win_at(plies, s) if cell else FULL
            elif out[column] == UNKNOWN:
                theirs, after = after_move(own, occupied, cell)
                score = _solve(s, theirs, after)
                if score == UNKNOWN:
                    return False
                out[column] = -score
        return True
    moves = wins if wins else moves_that_survive(playable_cells(occupied, s), threats(own ^ occupied, occupied, s))
    obvious = question == MOVE and (wins != 0 or moves & (moves - 1) == 0)
    score = 0 if obvious else _solve(s, own, occupied)
    if score == UNKNOWN:
        return False
    if question == SCORE:
        out[0] = score
        return True
    for column in order:
        cell = landing_cell(occupied, column, s)
        if cell and (cell & moves or not moves):
            theirs, after = after_move(own, occupied, cell)
            bound = -score if obvious else _test(s, theirs, after, 1 - score)
            if bound == _STOPPED:
                return False
            if -bound >= score:
                out[0] = column
                break
    return True
