"""The `alphabeta` bot: maximin over open runs of discs, with pruning and a quiescence check."""

from c4agents.bots.scoring import WIN, BotForm, score_columns
from c4env.errors import number, whole_number
from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    central_column,
    column_cells,
    landing_cell,
    line_cells,
    playable_cells,
    safe_moves,
    shape_of,
    winning_moves,
)
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import ByScores
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array, inline, kernel, piece
from c4env.runtime.machine import count_bits, plain

MAX_DEPTH = 16
MAX_QUIESCENCE = 60
_UNIT = 10**6  # values are whole millionths, so that ties are exact
_WIN = 10**6 * _UNIT  # less one unit for each ply up to the winning move
_INFINITY = 2 * _WIN

Runs = tuple[int, int, int]  # the worth of a run that lacks 1, 2 and 3 discs


class AlphaBeta(ByScores):
    guarantees = Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
    score_scale = Scale("the worth of its runs of discs less the opponent's, after looking ahead.", certain=WIN / 2)

    def __init__(
        self, board: Board, depth: int = 4, quiescence: int = 2, one: float = 0.1, two: float = 0.3, three: float = 0.9
    ) -> None:
        self.board = board
        self.depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self.quiescence = whole_number("quiescence", quiescence, 0, MAX_QUIESCENCE)
        weights = {"three": three, "two": two, "one": one}
        self._runs = tuple(round(number(name, weight, 0, 1000) * _UNIT) for name, weight in weights.items())

    def portable(self) -> BotForm:
        return BotForm("alphabeta", {"depth": self.depth, "quiescence": self.quiescence, "runs": self._runs})

    def scores(self, positions: Positions) -> Array:
        """Each column's exact maximin value. A win at the k-th ply from here is 1,000,000 - k."""
        return self._search(positions, exact=True) / _UNIT

    def rank(self, positions: Positions) -> Array:
        return self._search(positions, exact=False)

    def _search(self, positions: Positions, exact: bool) -> Array:
        settings = (self.depth, self.quiescence, self._runs, exact)
        return score_columns(_score, self.board, positions, 0.06 * 3.5**self.depth, *settings)


@inline
def _runs_worth(discs: Bits, room: Bits, step: int, runs: Runs, shape: Shape) -> int:
    """The worth of the maximal runs in one direction that can still grow into a line within `room`."""
    discs &= line_cells(room, step, shape)
    starts = discs & ~(discs << step)
    two = starts & discs >> step
    three = two & discs >> 2 * step
    ones, twos, threes = count_bits(starts ^ two), count_bits(two ^ three), count_bits(three)
    if shape.connect == 3:
        return runs[0] * twos + runs[1] * ones
    if shape.connect == 4:
        return runs[0] * threes + runs[1] * twos + runs[2] * ones
    fours = count_bits(three & discs >> 3 * step)
    return runs[0] * fours + runs[1] * (threes - fours) + runs[2] * twos


@inline
def _material(discs: Bits, opposing: Bits, runs: Runs, shape: Shape) -> int:
    room = shape.all_cells ^ opposing
    total = _runs_worth(discs, room, 1, runs, shape)
    if shape.columns >= shape.connect:
        total += _runs_worth(discs, room, shape.across, runs, shape)
        total += _runs_worth(discs, room, shape.rising, runs, shape)
        total += _runs_worth(discs, room, shape.falling, runs, shape)
    return total


@inline
def _quiet_value(own: Bits, occupied: Bits, ply: int, quiescence: int, runs: Runs, shape: Shape) -> int:
    """The material balance, once forced play has been followed for up to `quiescence` plies."""
    sign = 1
    for ahead in range(ply, ply + quiescence):
        if winning_moves(own, occupied, shape):
            return sign * (_WIN - (ahead + 1) * _UNIT)
        blocks = winning_moves(own ^ occupied, occupied, shape)
        if blocks & (blocks - 1):
            return -sign * (_WIN - (ahead + 2) * _UNIT)
        if not blocks:
            break
        own, occupied = after_move(own, occupied, blocks)
        sign = -sign
    return sign * (_material(own, own ^ occupied, runs, shape) - _material(own ^ occupied, own, runs, shape))


@piece
def _value(
    own: Bits, occupied: Bits, ply: int, depth: int, alpha: int, beta: int, quiescence: int, runs: Runs, shape: Shape,
    halt: Array,
) -> int:  # fmt: skip
    """The value for the side to move, `ply` plies below the root: exact within (alpha, beta), else a bound."""
    if occupied == shape.all_cells or halt[0]:
        return 0
    if ply == depth:
        return _quiet_value(own, occupied, ply, quiescence, runs, shape)
    if winning_moves(own, occupied, shape):
        return _WIN - (ply + 1) * _UNIT
    sees_reply = ply + 1 < depth or quiescence > 0
    moves = safe_moves(own, occupied, shape) if sees_reply else playable_cells(occupied, shape)
    best = -(_WIN - (ply + 2) * _UNIT)
    for rank in range(shape.columns):
        cell = moves & column_cells(central_column(rank, shape), shape)
        if not cell:
            continue
        theirs, after = after_move(own, occupied, cell)
        if ply + 1 == depth:
            best = max(best, -_quiet_value(theirs, after, depth, quiescence, runs, shape))
        else:
            floor = max(alpha, best)
            best = max(best, -_value(theirs, after, ply + 1, depth, -beta, -floor, quiescence, runs, shape, halt))
        if best >= beta:
            break
    return best


@kernel
def _score(
    start: int, stop: int, halt: Array, code: int, bits: Array, scores: Array,
    depth: int, quiescence: int, runs: Runs, exact: bool,
) -> None:  # fmt: skip
    """Unless `exact`, a column that is worse than the best gets only an upper bound."""
    shape = shape_of(code)
    ply, lowest = plain(1), plain(-_INFINITY)
    for i in range(start, stop):
        own, occupied = bits[i, 0], bits[i, 1]
        wins = winning_moves(own, occupied, shape)
        best = lowest
        for rank in range(shape.columns):
            column = central_column(rank, shape)
            cell = landing_cell(occupied, column, shape)
            if cell & wins:
                scores[i, column] = _WIN - _UNIT
            elif cell and (exact or not wins):
                beta = -lowest if exact else 1 - best
                theirs, after = after_move(own, occupied, cell)
                value = -_value(theirs, after, ply, depth, lowest, beta, quiescence, runs, shape, halt)
                scores[i, column], best = value, max(best, value)
