"""Lambda-returns: how credit flows back from the end of a game, for the learners of values."""

from typing import NamedTuple

import numpy as np

from c4env.bitboard import landing_cell, shape_of, winning_moves
from c4env.games import Games
from c4env.kernels import Array, kernel
from c4env.positions import Positions

# An explorer's first two notes on a move: its estimate of the position, and 1 if the move was an experiment.
ESTIMATE, EXPLORED = 0, 1

# Searches score a proven result beyond every learned value, and further out the sooner it comes.
PROVEN = 2.0
A_PLY = 0.01


class Samples(NamedTuple):
    """The positions after the opening in which the mover has no win in one. Values are the mover's."""

    positions: Positions
    targets: Array  # (n,) float32: the lambda-return, which starts with the position's own estimate
    outcomes: Array  # (n,) float32: the lambda-return of the move that was played
    places: Array  # (n,) int64: game * cells + ply

    def of(self, per_ply: Array) -> Array:
        """Each sample's entry in an array of shape (games, cells, ...)."""
        return per_ply.reshape(-1, *per_ply.shape[2:])[self.places]


def lambda_returns(games: Games, trace: float) -> Samples:
    """An experiment cuts the return: what follows it says nothing of best play. A ply with no notes passes it on."""
    notes = games.notes if games.notes.shape[2] > EXPLORED else np.full((*games.moves.shape, 2), np.nan, np.float32)
    size = games.moves.size
    bits, values, places = np.empty((size, 2), np.int64), np.empty((2, size), np.float32), np.empty(size, np.int64)
    n = _returns(games.board.code, games.moves, games.winners, games.openings, notes, trace, bits, values, places)
    return Samples(Positions(games.board, bits[:n]), values[0, :n], values[1, :n], places[:n])


@kernel
def _returns(
    code: int, moves: Array, winners: Array, openings: Array, notes: Array, trace: float,
    bits: Array, values: Array, places: Array,
) -> int:  # fmt: skip
    shape = shape_of(code)
    count = 0
    for game in range(len(moves)):
        own = occupied = length = 0
        while length < shape.cells and moves[game, length] >= 0:
            if length >= openings[game] and not winning_moves(own, occupied, shape):
                bits[count, 0], bits[count, 1], places[count] = own, occupied, game * shape.cells + length
                count += 1
            own, occupied = own ^ occupied, occupied | landing_cell(occupied, moves[game, length], shape)
            length += 1
        target = float(winners[game] * (1 - 2 * (length & 1)))
        sample = count - 1
        for ply in range(length - 1, openings[game] - 1, -1):
            target = outcome = -target
            estimate = notes[game, ply, ESTIMATE]
            if not np.isnan(estimate):
                target = estimate if notes[game, ply, EXPLORED] else estimate + trace * (outcome - estimate)
            if sample >= 0 and places[sample] == game * shape.cells + ply:
                values[0, sample], values[1, sample] = target, outcome
                sample -= 1
    return count
