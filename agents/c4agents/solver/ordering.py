"""The order in which the solver tries a position's moves, which wait in the record's slots for its ply."""

from c4agents.solver.guide import like_moves
from c4agents.solver.record import SLOTS, Search, hash_of, win_at
from c4agents.solver.table import UNBOUNDED, bucket_of, look_up
from c4agents.solver.zugzwang import follower_bound
from c4env.game.bitboard import Bits, Shape, after_move, moves_that_survive, playable_cells, threats
from c4env.runtime.kernels import inline, piece
from c4env.runtime.machine import count_bits, load, lowest_index, prefetch
from c4env.runtime.wide import low_word

BUSY_WORDS = 2**12  # words in which the threads on one position note the moves that they are searching

_BASE_PROMISE, _REMEMBERED_PROMISE = 1000, 50
_ZUGZWANG_SCORE = 3  # odd and even threats seldom prove more than this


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
def _next_bucket(s: Search, plies: int, hashed: int) -> int:
    """Of a position one move later."""
    return bucket_of(s.table[plies + 1], s.table_shift[plies + 1], hashed)


@inline
def rank_moves(
    s: Search, own: Bits, occupied: Bits, moves: Bits, their_threats: Bits, remembered: int, beta: int, shape: Shape
) -> int:
    """Fill the position's slots with its moves, unless one of them reaches `beta` with no search: return that bound."""
    plies = count_bits(occupied)
    for slot in range(plies * SLOTS, plies * SLOTS + count_bits(moves)):
        cell = moves & -moves
        moves ^= cell
        theirs, after = after_move(own, occupied, cell)
        hashed = hash_of(theirs, after, plies + 1 <= s.mirror_plies, shape)
        prefetch(_next_bucket(s, plies, hashed))
        new_threats = threats(own | cell, after, shape)
        if not moves_that_survive(playable_cells(after, shape), new_threats):
            return win_at(plies + 2, shape)
        if beta <= _ZUGZWANG_SCORE:
            bound = follower_bound(theirs, after, new_threats, s.claimed, shape)
            if bound >= beta:
                return bound
        promise = _promise(cell, new_threats, their_threats, after, s)
        if s.column_at[lowest_index(cell)] == remembered:
            promise += _REMEMBERED_PROMISE
        s.move_cells[slot], s.move_threats[slot], s.move_hashes[slot] = cell, new_threats, hashed
        s.ranks[slot] = promise * SLOTS + slot % SLOTS
    return -UNBOUNDED


@inline
def probe_moves(s: Search, plies: int, count: int, beta: int) -> int:
    """The best score among the moves that the table already decides. Those that fall short are struck off."""
    best = -UNBOUNDED
    for slot in range(plies * SLOTS, plies * SLOTS + count):
        hashed = s.move_hashes[slot]
        lower, upper, _ = look_up(_next_bucket(s, plies, hashed), hashed)
        if -upper >= beta:
            return -upper
        if -lower < beta:
            best, s.ranks[slot] = max(best, -lower), 0
    return best


@piece
def heed_guide(s: Search, own: Bits, occupied: Bits, first: int, count: int) -> None:
    like_moves(s.guide, s.code, own, occupied, s.move_cells[first : first + count], s.likings)
    for move in range(count):
        if s.ranks[first + move]:
            s.ranks[first + move] += SLOTS * s.likings[move]


@inline
def busy_address(s: Search, slot: int) -> int:
    """The address where threads say that they are searching this move."""
    return s.busy + 8 * (low_word(s.move_hashes[slot]) & (BUSY_WORDS - 1))


@inline
def next_move(s: Search, first: int, count: int, may_defer: bool) -> int:
    """Take the best-ranked move's slot, or -1. With `may_defer`, a move that another thread is on goes last."""
    while True:
        rank = 0
        for slot in range(first, first + count):
            rank = max(rank, s.ranks[slot])
        if not rank:
            return -1
        slot = first + (rank & SLOTS - 1)
        if not (may_defer and rank >= 2 * SLOTS and load(busy_address(s, slot)) == low_word(s.move_hashes[slot])):
            s.ranks[slot] = 0
            return slot
        s.ranks[slot] = SLOTS + slot - first
