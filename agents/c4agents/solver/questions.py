"""The questions that the solver answers, each by a series of null-window searches."""

from c4agents.solver.record import Search, win_at
from c4agents.solver.scores import FULL, UNKNOWN
from c4agents.solver.search import STOPPED, bound_on
from c4env.game.bitboard import Bits, after_move, central_column, landing_cell, safe_moves, winning_moves
from c4env.runtime.kernels import Array, kernel, piece
from c4env.runtime.machine import count_bits

# The position's score, the sign of that, the score of every column, or the first best move in an order.
SCORE, OUTCOME, COLUMNS, MOVE = range(4)
_WIDEST_HALVING = 49  # of a range of scores. Half of a wider one is too deep, so it is narrowed from its ends


@piece
def _solve(s: Search, own: Bits, occupied: Bits, only_sign: bool) -> int:
    """The exact score or its sign, or UNKNOWN if the search was stopped."""
    plies = count_bits(occupied)
    low, high = -win_at(plies + 1, s), win_at(plies, s)
    while low < high and not (only_sign and (low > 0 or high < 0)):
        # Tests far from 0 are shallow, and so cheap: they come first.
        middle = low + high >> 1
        middle = min(middle, -(-low >> 1)) if middle <= 0 else max(middle, high >> 1)
        if high - low > _WIDEST_HALVING:
            middle = high if high > -low else low
        elif s.guide and low < 0 <= high:
            middle = 0  # it has proved hard, so the score is near 0, and tests near that cost as much
        middle = max(low, min(middle, high - 1))
        bound = bound_on(s, own, occupied, middle + 1)
        if bound == STOPPED:
            return UNKNOWN
        if bound > middle:
            low = bound
        else:
            high = bound
    return max(-1, min(low, 1)) if only_sign else low


@piece
def _answer(s: Search, question: int, own: Bits, occupied: Bits, order: Array, out: Array) -> bool:
    """Returns False if the search was stopped."""
    plies, wins = count_bits(occupied), winning_moves(own, occupied, s)
    if question == COLUMNS:
        for rank in range(s.columns):
            column = central_column(rank, s)
            cell = landing_cell(occupied, column, s)
            if not cell or cell & wins:
                out[column] = win_at(plies, s) if cell else FULL
            elif out[column] == UNKNOWN:
                theirs, after = after_move(own, occupied, cell)
                score = _solve(s, theirs, after, False)
                if score == UNKNOWN:
                    return False
                out[column] = -score
        return True
    moves = wins if wins else safe_moves(own, occupied, s)
    obvious = question == MOVE and (wins != 0 or moves & (moves - 1) == 0)
    score = 0 if obvious else _solve(s, own, occupied, question == OUTCOME)
    if score == UNKNOWN:
        return False
    if question != MOVE:
        out[0] = score
        return True
    for column in order:
        cell = landing_cell(occupied, column, s)
        if cell and (cell & moves or not moves):
            theirs, after = after_move(own, occupied, cell)
            bound = -score if obvious else bound_on(s, theirs, after, 1 - score)
            if bound == STOPPED:
                return False
            if -bound >= score:
                out[0] = column
                break
    return True


@kernel
def answer(
    searches: Array, thread: int, question: int, start: int, stop: int, bits: Array, orders: Array, out: Array
) -> int:
    """Answer the positions from `start` on, in turn. Returns the one at which the search was stopped, or `stop`."""
    for i in range(start, stop):
        if not _answer(searches[thread], question, bits[i, 0], bits[i, 1], orders[i], out[i]):
            return i
    return stop
