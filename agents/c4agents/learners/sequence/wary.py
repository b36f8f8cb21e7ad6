"""A `sequence` agent that remembers whole games, and keeps out of those that it lost.

Weights can't promise that: each new loss shifts them, and may send the agent back down an old line.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.bots.scoring import WIN
from c4agents.learner import State
from c4agents.learners.sequence.player import SequenceForm, SequencePlayer, Wariness
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.game.repeats import without_repeats
from c4env.player import ByScores
from c4env.player.wrappers import Wrapper
from c4env.runtime.kernels import Array

_SIGHT = 4  # plies; a move that loses within them is no way out
_TRAP_MOVES = 5  # a trap is a winner's last few columns, whatever was played in between
_TRAPS_AT_ONCE = 8  # the latest of those that fit a position

Attack = Callable[[Positions], Iterable[int]]  # the columns that the opponent is expected to play in a position


class WaryPlayer(Wrapper, ByScores):
    """Plays as `player` does, except where a move leads back into one of the lost `games` or into its trap."""

    def __init__(self, player: SequencePlayer, games: Games) -> None:
        super().__init__(player)
        self.board, self._own_scores, self.guarantees = player.board, player.scores, player.guarantees
        self._own_form, self._lookout = player.portable, AlphaBeta(self.board, depth=_SIGHT)
        self._lost_with: dict[bytes, set[int]] = defaultdict(set)  # by position, its own columns in lost games
        self._beaten_by: dict[bytes, set[int]] = defaultdict(set)  # ... and the winner's
        self._traps: dict[bytes, list[list[int]]] = defaultdict(list)  # by the winner's discs, its next columns
        lost = games[games.results() < 0]
        self._lost = [columns[:length].tolist() for columns, length in zip(lost.moves, lost.lengths(), strict=True)]
        for game in self._lost:
            self._remember(game)
            self._remember([self.board.columns - 1 - column for column in game])

    def portable(self) -> SequenceForm | None:
        form = self._own_form()
        wariness = Wariness(self._lost, self._lookout.portable(), _TRAP_MOVES, _TRAPS_AT_ONCE)
        return replace(form, wariness=wariness) if form else None

    def scores(self, positions: Positions) -> Array:
        """The player's own, with -inf for the columns that it keeps out of."""
        distinct, copies = without_repeats(positions)
        scores = self._own_scores(distinct)
        for row in range(len(distinct)):
            scores[row] = self._warily(distinct[row], scores[row])
        return scores[copies]

    def _remember(self, game: list[int]) -> None:
        for ply, (position, opposing) in enumerate(_steps(format_moves(game, self.board), self.board)):
            is_own_move, to_come = (len(game) - ply) % 2 == 0, game[ply + 1 :: 2]
            (self._lost_with if is_own_move else self._beaten_by)[position].add(game[ply])
            if is_own_move and len(to_come) <= _TRAP_MOVES:
                self._traps[opposing].append(to_come)

    def _warily(self, position: Positions, scores: Array) -> Array:
        traps = self._traps.get(_opposing_discs(position)[0], [])[-_TRAPS_AT_ONCE:]
        lost_with = self._lost_with.get(position.bits.tobytes(), set())
        if not traps and not lost_with:
            return scores
        legal, sound = np.flatnonzero(position.masks()[0]).tolist(), self._sound_columns(position)
        ways_out = [column for column in sound if not self._loses(position, column, self._as_recorded)]
        attacks = [partial(_next_of, trap, position.plies()[0]) for trap in traps]
        safe = [column for column in ways_out if not any(self._loses(position, column, attack) for attack in attacks)]
        untried = [column for column in legal if column not in lost_with]
        allowed = np.isin(np.arange(len(scores)), safe or ways_out or untried or legal)
        if np.isinf(scores[allowed]).all():  # its guide insists on a block, with which it has lost
            scores = np.zeros_like(scores)
        return np.where(allowed, scores, -np.inf)

    def _loses(self, position: Positions, column: int, attack: Attack) -> bool:
        """Whether `attack` wins after this move, whichever sound moves follow it."""
        after = position.play([column])
        if after.finished()[0]:
            return False
        for reply in attack(after):
            if not after.masks()[0, reply]:
                continue
            then = after.play([reply])
            if then.winners()[0]:
                return True
            if not then.finished()[0] and all(self._loses(then, way, attack) for way in self._sound_columns(then)):
                return True
        return False

    def _sound_columns(self, position: Positions) -> list[int]:
        return np.flatnonzero(self._lookout.scores(position)[0] > -WIN / 2).tolist()

    def _as_recorded(self, position: Positions) -> set[int]:
        return self._beaten_by.get(position.bits.tobytes(), set())


def games_state(games: Games) -> dict[str, Array]:
    """The arrays that keep whole games beside a `sequence` learner's records."""
    return {"games": games.moves, "seats": games.seats}


def stored_games(state: State, board: Board) -> Games:
    """The games of `games_state`, if there are any."""
    if not all(column < board.columns for game in state.get("games", ()) for column in game):
        raise ValueError(f"expected games on {board}")
    return Games.from_moves(
        [format_moves(game, board) for game in state.get("games", ())], state.get("seats", ()), board
    )


@lru_cache(4096)  # the same games are read again after each new one
def _steps(moves: str, board: Board) -> list[tuple[bytes, bytes]]:
    """Before each move of a game: the position, and its `_opposing_discs`."""
    positions = Positions.from_moves([moves[:ply] for ply in range(len(moves))], board)
    return list(zip((bits.tobytes() for bits in positions.bits), _opposing_discs(positions), strict=True))


def _opposing_discs(positions: Positions) -> list[bytes]:
    """The ply, and how many discs the side that is not to move has in each column."""
    counts = np.column_stack([positions.plies(), positions.observations()[..., 1].sum(axis=1)])
    return [row.tobytes() for row in counts.astype(np.int8)]


def _next_of(trap: Sequence[int], start: int, position: Positions) -> Sequence[int]:
    done = (position.plies()[0] - start) // 2
    return trap[done : done + 1]
