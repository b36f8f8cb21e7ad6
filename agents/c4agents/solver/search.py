"""The solver's search: alpha-beta with a null window, which finds whether a score is at least `beta`."""

from c4agents.solver.forks import wins_within
from c4agents.solver.ordering import busy_address, heed_guide, next_move, probe_moves, rank_moves
from c4agents.solver.record import SLOTS, Search, hash_of, win_at
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.table import UNBOUNDED, bucket_of, look_up, remember
from c4agents.solver.zugzwang import follower_bound
from c4env.game.bitboard import (
    Bits,
    after_move,
    mirrored,
    moves_that_survive,
    playable_cells,
    position_key,
    shape_of,
    shared_key,
    threats,
    usual_code,
    winning_moves,
)
from c4env.runtime.kernels import inline, piece
from c4env.runtime.machine import count_bits, load, load_byte, lowest_index, store
from c4env.runtime.wide import low_word

STOPPED = 1000  # in place of a bound

_PROBE_CELLS, _SHARE_CELLS = 14, 20


@inline
def _book_score(own: Bits, occupied: Bits, s: Search) -> int:
    key = shared_key(own, occupied, s)
    low, size = 0, s.book_size
    while size > 1:
        half = size >> 1
        low += half if load(s.book_keys + 8 * (low + half)) <= key else 0
        size -= half
    return load_byte(s.book_scores + low) if load(s.book_keys + 8 * low) == key else UNKNOWN


@piece
def _wins_within(turns: int, s: Search, own: Bits, occupied: Bits, moves: Bits) -> bool:
    if s.code == usual_code(s.code):
        return wins_within(turns, own, occupied, moves, shape_of(usual_code(s.code)))
    return wins_within(turns, own, occupied, moves, s)


@piece
def _search(s: Search, own: Bits, occupied: Bits, own_threats: Bits, their_threats: Bits, beta: int) -> int:
    """A lower bound on the score that is at least `beta`, or else an upper bound that is less.

    The side to move has no win in one.
    """
    s.nodes += 1
    plies = count_bits(occupied)
    moves = moves_that_survive(playable_cells(occupied, s), their_threats)
    if not moves:
        return -win_at(plies + 1, s) if plies < s.cells else 0
    if plies >= s.cells - 2:
        return 0
    lower, upper = -win_at(plies + 3, s), win_at(plies + 2, s)
    if lower >= beta:
        return lower
    if upper < beta:
        return upper
    if s.book_first_ply <= plies <= s.book_last_ply:
        known = _book_score(own, occupied, s)
        if known != UNKNOWN:
            return known
    if s.nodes > s.node_limit or load(s.halt):
        return STOPPED
    if beta > 0 and upper - beta <= 1:  # only a win within three moves will do
        return beta if _wins_within(2 + upper - beta, s, own, occupied, moves) else beta - 1

    if moves & (moves - 1) == 0:  # a forced move isn't worth a place in the table
        theirs, after = after_move(own, occupied, moves)
        new_threats = threats(own | moves, after, s)
        bound = follower_bound(theirs, after, new_threats, s.claimed, s)
        if bound >= beta:
            return bound
        score = _search(s, theirs, after, their_threats & ~moves, new_threats, 1 - beta)
        return score if score == STOPPED else -score

    hashed = hash_of(own, occupied, plies <= s.mirror_plies, s)
    bucket = bucket_of(s.table[plies], s.table_shift[plies], hashed)
    known_lower, known_upper, known_column = look_up(bucket, hashed)
    lower, upper = max(lower, known_lower), min(upper, known_upper)
    if lower >= beta:
        return lower
    if upper < beta:
        return upper
    remembered, flipped = known_column, False
    if plies <= s.mirror_plies:
        key = position_key(own, occupied)
        flipped = mirrored(key, s) < key
        if flipped:
            remembered = s.columns - 1 - remembered

    if s.code == usual_code(s.code):
        bound = rank_moves(s, own, occupied, moves, their_threats, remembered, beta, shape_of(usual_code(s.code)))
    else:
        bound = rank_moves(s, own, occupied, moves, their_threats, remembered, beta, s)
    if bound >= beta:
        return bound
    first, count = plies * SLOTS, count_bits(moves)

    # Near the end of the game, waiting for memory or minding other threads costs more than it saves.
    best = probe_moves(s, plies, count, beta) if s.cells - plies > _PROBE_CELLS else -UNBOUNDED
    if best >= beta:
        return best
    if s.guide and plies < s.guided_plies:
        heed_guide(s, own, occupied, first, count)
    nodes_before, shared = s.nodes, s.cells - plies > _SHARE_CELLS
    for tried in range(count):
        slot = next_move(s, first, count, shared and tried > 0)
        if slot < 0:
            break
        cell = s.move_cells[slot]
        if shared:
            store(busy_address(s, slot), low_word(s.move_hashes[slot]))
        theirs, after = after_move(own, occupied, cell)
        score = -_search(s, theirs, after, their_threats & ~cell, s.move_threats[slot], 1 - beta)
        if shared:
            store(busy_address(s, slot), 0)
        if score == -STOPPED:
            return STOPPED
        if score >= beta:
            column = s.column_at[lowest_index(cell)]
            remember(
                bucket, hashed, score, upper, s.columns - 1 - column if flipped else column, s.nodes - nodes_before
            )
            return score
        best = max(best, score)
    remember(bucket, hashed, lower, best, known_column, s.nodes - nodes_before)
    return best


@piece
def bound_on(s: Search, own: Bits, occupied: Bits, beta: int) -> int:
    """`_search` for any position in which nobody has a line."""
    if winning_moves(own, occupied, s):
        return win_at(count_bits(occupied), s)
    return _search(s, own, occupied, threats(own, occupied, s), threats(own ^ occupied, occupied, s), beta)
