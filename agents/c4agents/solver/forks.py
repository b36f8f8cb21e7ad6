"""Wins that are two or three moves away. Trying every line to them is quicker than a look in the table.

A *fork* is a move after which the opponent can't stop a win. Everywhere here, the mover has no win in one, `moves`
are those that give the opponent none, and the board has room for the moves in question.
"""

from c4env.game.bitboard import Bits, Shape, after_move, safe_moves
from c4env.runtime.kernels import inline


@inline
def _can_fork(own: Bits, occupied: Bits, moves: Bits, shape: Shape) -> bool:
    while moves:
        cell = moves & -moves
        moves ^= cell
        theirs, after = after_move(own, occupied, cell)
        if not safe_moves(theirs, after, shape):
            return True
    return False


@inline
def _all_allow_a_fork(own: Bits, occupied: Bits, moves: Bits, shape: Shape) -> bool:
    while moves:
        cell = moves & -moves
        moves ^= cell
        theirs, after = after_move(own, occupied, cell)
        if not _can_fork(theirs, after, safe_moves(theirs, after, shape), shape):
            return False
    return True


@inline
def wins_within(turns: int, own: Bits, occupied: Bits, moves: Bits, shape: Shape) -> bool:
    """Whether the mover can force a win with its next `turns` moves, which is 2 or 3."""
    while moves:
        cell = moves & -moves
        moves ^= cell
        theirs, after = after_move(own, occupied, cell)
        replies = safe_moves(theirs, after, shape)
        if not replies or (turns == 3 and _all_allow_a_fork(theirs, after, replies, shape)):
            return True
    return False
