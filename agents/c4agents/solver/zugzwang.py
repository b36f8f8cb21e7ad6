"""Bounds on a position's score from Allis's odd and even threats, with no search.

The *follower* is the side that has just moved. It can answer every move on top of it, in the same column, and so
claim every second cell up to the top. Columns with an odd number of empty cells are paired off first: when the
mover takes the playable cell of one, the follower takes that of its partner. If the mover can make no line from
the cells that this leaves, the follower can't lose; if the follower makes one from its own, it wins.

Parity is counted from the top of the board, so the argument holds for any height and for either player.
"""

from c4agents.solver.scores import win_score
from c4env.game.bitboard import Bits, Shape, has_line, line_starts, playable_cells
from c4env.runtime.kernels import inline
from c4env.runtime.machine import count_bits, wrapping_subtract

NO_BOUND = -99


def claimed_rows(shape: Shape) -> Bits:
    """The top row and every second row below it."""
    return sum(shape.bottom_row << row for row in range(shape.rows - 1, -1, -2))


@inline
def _below(cells: Bits, shape: Shape) -> Bits:
    """In each column, the cells under the lowest of `cells`; the whole column where there is none."""
    capped = cells | shape.bottom_row << shape.rows
    return wrapping_subtract(capped, shape.bottom_row) & ~capped


@inline
def follower_bound(mover: Bits, occupied: Bits, follower_threats: Bits, claimed: Bits, shape: Shape) -> int:
    """A score that the follower reaches at least, or NO_BOUND. `claimed` is `claimed_rows(shape)`."""
    empty, playable = shape.all_cells ^ occupied, playable_cells(occupied, shape)
    paired = playable & claimed  # the playable cells of the odd columns
    gets = empty & claimed ^ paired
    if not count_bits(paired) & 1:
        return _bound(mover, occupied, follower_threats, gets, paired, shape)
    # One odd column is left over. The follower can still answer in it, if a threat there ends the game before the top.
    odd_columns = empty & ~_below(paired, shape)
    traps = follower_threats & odd_columns & ~claimed
    while traps:
        trap = traps & -traps
        traps ^= trap
        column = empty & ~_below(trap, shape) | _below(trap, shape) & _column_under(trap, paired)
        bound = _bound(mover, occupied, follower_threats, gets & ~column | column & ~claimed, paired & ~column, shape)
        if bound != NO_BOUND:
            return bound
    return NO_BOUND


@inline
def _column_under(cell: Bits, playable: Bits) -> Bits:
    """The cells from the playable one of `cell`'s column up to `cell`, without it."""
    lower = playable & (cell - 1)
    while lower & (lower - 1):
        lower &= lower - 1
    return cell - lower


@inline
def _bound(mover: Bits, occupied: Bits, follower_threats: Bits, gets: Bits, paired: Bits, shape: Shape) -> int:
    """The bound when the follower is sure of the cells `gets`, and of one cell from each pair in `paired`."""
    wins = follower_threats & gets
    reachable = _below(wins, shape) & ~occupied  # play never passes a cell where the follower wins
    movers_cells = mover | reachable & ~gets
    follower = mover ^ occupied | gets
    if not has_line(movers_cells, shape) or (paired and _can_pair(movers_cells, paired, shape)):
        if wins:
            return win_score(count_bits(shape.all_cells ^ occupied ^ reachable))
        return 1 if has_line(follower, shape) else 0
    return 1 if _row_comes_first(follower, movers_cells, gets, shape) else NO_BOUND


@inline
def _row_comes_first(follower: Bits, movers_cells: Bits, gets: Bits, shape: Shape) -> bool:
    """Whether the follower completes a horizontal line before the mover can complete any (Allis's aftereven).

    Until it does, one of that line's cells is empty, and the mover has nothing above that cell.
    """
    starts = line_starts(follower, shape.across, shape)
    while starts:
        cell = starts & -starts
        starts ^= cell
        for _ in range(shape.connect):
            if cell & gets and has_line(movers_cells & _below(cell, shape), shape):
                break
            cell <<= shape.across
        else:
            return True
    return False


@inline
def _can_pair(movers_cells: Bits, paired: Bits, shape: Shape) -> bool:
    """Whether two cells can be paired so that every line of the mover's needs both (Allis's baseinverse)."""
    if has_line(movers_cells & ~paired, shape):
        return False
    first = paired & -paired
    others = paired ^ first
    while others:
        if not has_line(movers_cells ^ first, shape):
            seconds = others
            while seconds:
                second = seconds & -seconds
                seconds ^= second
                if not has_line(movers_cells ^ second, shape):
                    return True
        first = others & -others
        others ^= first
    return False
