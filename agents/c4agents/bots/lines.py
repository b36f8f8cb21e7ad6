"""The `lines` and `weights` bots. They weigh the lines through a move differently, and look ahead alike."""

from functools import cache
from itertools import product

import numpy as np

from c4agents.bots.scoring import WIN, BotForm, score_columns
from c4agents.bots.tactical import WINS, Tactical
from c4env.errors import number, one_of, whole_number
from c4env.game.bitboard import Bits, Shape, after_move, landing_cell, playable_cells, shape_of, winning_moves
from c4env.game.board import Board
from c4env.game.cell_arrays import from_integers
from c4env.game.positions import Positions
from c4env.player import ByScores
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array, inline, kernel, piece
from c4env.runtime.machine import count_bits, lowest_index

MAX_DEPTH = 10
MAX_WEIGHT = 1000
BLOCK = 499_999.0
_STYLES = {"offensive": (2, 10, 1, 5), "defensive": (1, 5, 2, 10)}


def lines_bot(board: Board, depth: int = 2, fraction: float = 0.5) -> "LookAhead":
    """Scores a move by the number of winning lines through it that are still open."""
    return LookAhead(board, depth, fraction, made=[1.0] * 5, blocked=[0.0] * 5, block_first=False)


def weights_bot(
    board: Board,
    style: str = "offensive",
    depth: int = 2,
    fraction: float = 0.5,
    make2: float | None = None,
    make3: float | None = None,
    block2: float | None = None,
    block3: float | None = None,
) -> "LookAhead":
    """Scores a move by the lines that it makes and blocks. Making a whole line comes first, then blocking one."""
    given = {"make2": make2, "make3": make3, "block2": block2, "block3": block3}
    make2, make3, block2, block3 = (
        number(name, usual if weight is None else weight, 0, MAX_WEIGHT)
        for (name, weight), usual in zip(given.items(), _STYLES[one_of("style", style, _STYLES)], strict=True)
    )
    return LookAhead(board, depth, fraction, [0, make3, make2, 0, 0], [0, block3, block2, 0, 0], block_first=True)


class LookAhead(ByScores):
    """A move's base score, less a fraction of the best reply's score.

    `made[k]` is the worth of an open line that lacks k discs after the move, and `blocked[k]` that of the opponent's.
    """

    # Not symmetric: a mirror image adds up the same weights in another order, which may round differently.
    guarantees = Guarantees(no_chance=True, no_memory=True, takes_wins=True)
    score_scale = Scale(
        "the worth of the lines through that cell, less a share of the best reply's.",
        certain=WIN / 10,
        words={BLOCK: "block"},
    )

    def __init__(
        self, board: Board, depth: int, fraction: float, made: list[float], blocked: list[float], block_first: bool
    ) -> None:
        self.board = board
        self.depth = whole_number("depth", depth, 1, MAX_DEPTH)
        weights = np.array([made, blocked], np.float64)
        self.settings = (_lines_through(board), weights, number("fraction", fraction, 0, 1), self.depth, block_first)

    def portable(self) -> BotForm:
        _, weights, fraction, depth, block_first = self.settings
        worths = dict(zip(("made", "blocked"), weights.tolist(), strict=True))
        return BotForm("lines", {"depth": depth, "fraction": fraction, "block_first": block_first, **worths})

    def scores(self, positions: Positions) -> Array:
        return score_columns(_score, self.board, positions, 0.03 * self.board.columns**self.depth, *self.settings)

    def rank(self, positions: Positions) -> Array:
        # With a fraction near 1, a forced win further on can outscore the win at hand.
        wins = Tactical(self.board).scores(positions) == WINS
        return np.where(wins, np.inf, self.scores(positions))


@cache
def _lines_through(board: Board) -> Array:
    """Row b lists the lines through bit b, and ends with zeros."""
    table = np.zeros((board.width, 4 * board.connect + 1), object)
    for column, row, (right, up) in product(range(board.columns), range(board.rows), ((0, 1), (1, 0), (1, 1), (1, -1))):
        cells = [(column + i * right, row + i * up) for i in range(board.connect)]
        if cells[-1][0] < board.columns and 0 <= cells[-1][1] < board.rows:
            bits = [x * (board.rows + 1) + y for x, y in cells]
            for bit in bits:
                table[bit, np.count_nonzero(table[bit])] = sum(1 << b for b in bits)
    return from_integers(table, board)


@inline
def _base_score(own: Bits, theirs: Bits, cell: Bits, shape: Shape, lines: Array, weights: Array) -> float:
    total = 0.0
    for line in lines[lowest_index(cell)]:
        if not line:
            break
        total += weights[0, shape.connect - 1 - count_bits(line & own)] * (line & theirs == 0)
        total += weights[1, shape.connect - 1 - count_bits(line & theirs)] * (line & own == 0)
    return total


@piece
def _move_score(
    own: Bits, occupied: Bits, cell: Bits, depth: int, shape: Shape, lines: Array, weights: Array, fraction: float,
    halt: Array,
) -> float:  # fmt: skip
    """The score of a move that doesn't win at once."""
    theirs, after = after_move(own, occupied, cell)
    base = _base_score(own, theirs, cell, shape, lines, weights)
    if depth == 1 or after == shape.all_cells or halt[0]:
        return base
    replies, wins = playable_cells(after, shape), winning_moves(theirs, after, shape)
    best = -np.inf
    while replies:
        reply = replies & -replies
        replies ^= reply
        if reply & wins:
            best = max(best, WIN)
        elif depth == 2:
            best = max(best, _base_score(theirs, own | cell, reply, shape, lines, weights))
        else:
            best = max(best, _move_score(theirs, after, reply, depth - 1, shape, lines, weights, fraction, halt))
    return base - fraction * best


@kernel
def _score(
    start: int, stop: int, halt: Array, code: int, bits: Array, scores: Array,
    lines: Array, weights: Array, fraction: float, depth: int, block_first: bool,
) -> None:  # fmt: skip
    shape = shape_of(code)
    for i in range(start, stop):
        own, occupied = bits[i, 0], bits[i, 1]
        wins, blocks = winning_moves(own, occupied, shape), winning_moves(own ^ occupied, occupied, shape)
        for column in range(shape.columns):
            cell = landing_cell(occupied, column, shape)
            if cell & wins:
                scores[i, column] = WIN
            elif block_first and cell & blocks:
                scores[i, column] = BLOCK
            elif cell:
                scores[i, column] = _move_score(own, occupied, cell, depth, shape, lines, weights, fraction, halt)
