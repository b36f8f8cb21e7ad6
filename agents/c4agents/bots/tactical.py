"""The `tactical` bot: wins if it can, blocks if it must, and otherwise plays at random."""

from dataclasses import dataclass

from c4agents.bots.scoring import BotForm, score_columns
from c4env.game.bitboard import landing_cell, shape_of, winning_moves
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import ByScores
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array, kernel

BLOCKS, WINS = 1.0, 2.0


@dataclass(frozen=True)
class Tactical(ByScores):
    board: Board

    guarantees = Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
    score_scale = Scale("2 for a win, 1 for a block, and 0 for anything else.", (0, 2))

    def portable(self) -> BotForm:
        return BotForm("tactical")

    def scores(self, positions: Positions) -> Array:
        return score_columns(_score, self.board, positions, 0.01)


@kernel
def _score(start: int, stop: int, halt: Array, code: int, bits: Array, scores: Array) -> None:
    shape = shape_of(code)
    for i in range(start, stop):
        own, occupied = bits[i, 0], bits[i, 1]
        wins, blocks = winning_moves(own, occupied, shape), winning_moves(own ^ occupied, occupied, shape)
        for column in range(shape.columns):
            cell = landing_cell(occupied, column, shape)
            if cell:
                scores[i, column] = WINS if cell & wins else BLOCKS if cell & blocks else 0.0
