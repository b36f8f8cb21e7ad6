"""Lambda-returns: how credit flows back from the end of a game, for the learners of values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from c4agents.bots.scoring import Mask, is_sensible
from c4env.errors import number
from c4env.game.bitboard import shape_of, winning_moves
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.runtime.arrays import full, join, take
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.threads import split

_GRAIN = 8192  # moves that are worth a thread of their own


@dataclass(frozen=True, eq=False)
class Samples:
    """Positions with what a value learner should make of them. Values are those of the side to move."""

    positions: Positions
    columns: Array  # (n,) int64: the move that was played, or -1 in a finished game
    targets: Array  # (n,) float32: the lambda-return, which starts with the position's own estimate
    outcomes: Array  # (n,) float32: the lambda-return of the move that was played
    notes: Mapping[str, Array]  # (n, ...) float32 by name, with NaN where the agent noted nothing

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, which: Array | slice) -> "Samples":
        rows = which if isinstance(which, np.ndarray) and which.dtype.kind == "i" else np.arange(len(self))[which]
        bits, columns, targets, outcomes = (
            take(array, rows) for array in (self.positions.bits, self.columns, self.targets, self.outcomes)
        )
        notes = {name: take(note, rows) for name, note in self.notes.items()}
        return Samples(Positions(self.positions.board, bits), columns, targets, outcomes, notes)


def lambda_returns(games: Games, trace: float, mask: Mask = "sensible") -> Samples:
    """The positions of both sides after the opening, with targets that blend later estimates with the result.

    It reads two notes, if the explorer keeps them: `estimate`, its value of the position, and `explored`, 1 where the
    move was an experiment. An experiment cuts the return, since what follows it says nothing of best play, and a move
    with no estimate passes the return on.

    A `sensible` agent is told of a win in one, so those positions are left out. A `legal` one has to learn what a win
    looks like, so it gets them, and after all of them each game's last position.

    The samples have `positions`, `columns` and `notes`. Their `targets` are the positions' returns, and their
    `outcomes` those of the moves that were played.

    >>> lambda_returns(Games.from_moves(["1212121"], [2], Board()), trace=1).targets[:2].tolist()
    [1.0, -1.0]
    """
    moves, trace = games.transitions(both_sides=True), number("trace", trace, 0, 1)
    estimates, explored = (
        np.broadcast_to(np.asarray(moves.notes.get(name, absent), np.float32), len(moves))
        for name, absent in (("estimate", np.nan), ("explored", 0))
    )
    targets, outcomes = np.empty((2, len(moves)), np.float32)
    split(_flow_back, len(moves), _GRAIN, moves.games, moves.results, estimates, explored, trace, targets, outcomes)
    samples = Samples(moves.positions, moves.columns, targets, outcomes, moves.notes)
    if is_sensible(mask):
        kept = np.empty(len(moves), np.bool_)
        split(_without_a_win, len(moves), _GRAIN, games.board.code, moves.positions.bits, kept)
        return samples[np.flatnonzero(kept)]
    is_last = np.diff(moves.games, append=-1) != 0
    return _with_ends(samples, moves.next_positions[is_last & ~games.forfeits[moves.games]])


def _with_ends(samples: Samples, ends: Positions) -> Samples:
    values = -np.abs(ends.winners()).astype(np.float32)  # a finished game is lost for the side to move, or drawn
    return Samples(
        Positions(ends.board, join([samples.positions.bits, ends.bits])),
        join([samples.columns, np.full(len(ends), -1)]),
        join([samples.targets, values]),
        join([samples.outcomes, values]),
        {
            name: join([note, full((len(ends), *note.shape[1:]), np.nan, np.float32)])
            for name, note in samples.notes.items()
        },
    )


@inline
def _next_game(games: Array, row: int) -> int:
    """The first row from `row` on that starts a game, or the end."""
    while 0 < row < len(games) and games[row] == games[row - 1]:
        row += 1
    return row


@kernel
def _flow_back(
    start: int, stop: int, games: Array, results: Array, estimates: Array, explored: Array, trace: float,
    targets: Array, outcomes: Array,
) -> None:  # fmt: skip
    """For the games that start in these rows."""
    target = 0.0
    for i in range(_next_game(games, stop) - 1, _next_game(games, start) - 1, -1):
        is_last = i + 1 == len(games) or games[i + 1] != games[i]
        target = outcome = np.float64(results[i]) if is_last else -target
        if not np.isnan(estimates[i]):
            target = estimates[i] if explored[i] else estimates[i] + trace * (outcome - estimates[i])
        targets[i], outcomes[i] = target, outcome


@kernel
def _without_a_win(start: int, stop: int, code: int, bits: Array, out: Array) -> None:
    """Mark the positions in which the mover has no win in one."""
    shape = shape_of(code)
    for i in range(start, stop):
        out[i] = winning_moves(bits[i, 0], bits[i, 1], shape) == 0
