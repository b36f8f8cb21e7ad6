"""Skills: sets of positions from varied play, in which some columns are right and at least one is wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.bots.scoring import WIN, sensible_columns
from c4agents.bots.tactical import BLOCKS, WINS, Tactical
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import Solver
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.loop.seats import FAILED
from c4env.loop.whole_games import play_games
from c4env.player import ByScores
from c4env.player.wrappers import Noisy
from c4env.runtime.kernels import Array
from c4train.datasets.sampling import phases_of

_SIGHT = 4  # plies: as far as the opponent's win with its next move but one
_LONGEST_COMBINATION = 9  # plies, which are five of the mover's moves
_TO_SOLVE = 12  # positions that are tried with the solver, for each one that is wanted


@dataclass(frozen=True, eq=False)
class Facts:
    """What the rules and the solver say of each move in some positions, as (n, columns). It is found on demand."""

    positions: Positions
    solver: Callable[[], Solver]

    @cached_property
    def is_open(self) -> Array:
        return self.positions.masks()

    @cached_property
    def tactics(self) -> Array:
        return Tactical(self.positions.board).scores(self.positions)

    @cached_property
    def is_quiet(self) -> Array:
        """(n, 1): neither side could win at once."""
        return self.tactics.max(axis=1, keepdims=True) == 0

    @cached_property
    def ends(self) -> Array:
        """k for a move that forces a win on the k-th ply from here, -k for a loss, and 0 past `_SIGHT`."""
        scores = AlphaBeta(self.positions.board, _SIGHT, quiescence=0).scores(self.positions)
        return np.where(self.is_open & (np.abs(scores) > WIN / 2), np.sign(scores) * (WIN + 1 - np.abs(scores)), 0)

    @cached_property
    def outcomes(self) -> Array:
        """With perfect play: 1, 0 or -1. A full column has -2, and so has all of a position that is slow to solve."""
        rows, columns = np.nonzero(self.is_open & (self.tactics.max(axis=1, keepdims=True) == 0))
        after, found = self.positions[rows].play(columns), np.full(self.is_open.shape, -2)
        replies, live = np.zeros(len(after), np.int64), ~after.finished()
        replies[live] = self.solver().glance(after[live], signs_only=True)
        found[rows, columns] = -replies
        found[rows[replies == UNKNOWN]] = -2
        return found

    @cached_property
    def has_combination(self) -> Array:
        """(n, 1): the mover can force a win in three to five of its moves, and no sooner."""
        won = np.flatnonzero((self.outcomes.max(axis=1) == 1) & (self.ends.max(axis=1) == 0))
        positions, found = self.positions[won], np.zeros((len(self.positions), 1), np.bool_)
        scores = AlphaBeta(positions.board, _LONGEST_COMBINATION, quiescence=0).rank(positions)
        found[won, 0] = scores.max(axis=1, initial=0) > WIN / 2
        return found

    def keeps_outcome(self, phase: int) -> Array:
        """The moves that are no error, in the positions of a phase in which no short tactic decides."""
        is_plain = ~self.ends.any(axis=1, keepdims=True) & ~self.has_combination
        in_phase = (phases_of(self.positions.plies(), self.positions.board.cells) == phase)[:, None]
        return is_plain & in_phase & (self.outcomes == self.outcomes.max(axis=1, keepdims=True)) & (self.outcomes > -2)


@dataclass(frozen=True)
class Skill:
    name: str
    task: str  # completes "It ..."
    right: Callable[[Facts], Array]  # (n, columns) bool, with none in a position that doesn't test this skill
    to_solve: Callable[[Facts], Array] | None = None  # (n,) bool: the positions that are worth the solver's time


def _only_block(facts: Facts) -> Array:
    """A block that lets the opponent win on top of it loses as quickly as any other move, so it is left out."""
    blocks = facts.tactics == BLOCKS
    return blocks & (facts.tactics.max(axis=1, keepdims=True) < WINS) & (facts.ends != -2)


def _avoiding(facts: Facts, plies: int) -> Array:
    """Where some move loses on that ply: the moves that don't lose as soon."""
    loses = (facts.ends < 0) & (facts.ends >= -plies)
    return facts.is_quiet & (facts.ends == -plies).any(axis=1, keepdims=True) & facts.is_open & ~loses


def _quiet_in(*phases: int) -> Callable[[Facts], Array]:
    return lambda f: f.is_quiet[:, 0] & np.isin(phases_of(f.positions.plies(), f.positions.board.cells), phases)


TAKE_WIN = Skill("take-win", "takes a win in one", lambda f: f.tactics == WINS)
SKILLS = (
    TAKE_WIN,
    Skill("block", "blocks a win in one", _only_block),
    Skill("avoid-gift", "avoids a move under the opponent's winning cell", lambda f: _avoiding(f, 2)),
    Skill("make-fork", "forces a win with its next move but one", lambda f: f.is_quiet & (f.ends == 3)),
    Skill("stop-fork", "stops such a win", lambda f: _avoiding(f, 4)),
    Skill(
        "combination",
        "keeps a win that is three to five moves away",
        lambda f: f.has_combination & (f.outcomes == 1),
        _quiet_in(1, 2),
    ),
    Skill("opening", "keeps the result early in a game", lambda f: f.keeps_outcome(0), _quiet_in(0)),
    Skill("endgame", "keeps the result late in a game", lambda f: f.keeps_outcome(2), _quiet_in(2)),
)


@dataclass(frozen=True, eq=False)
class Puzzles:
    """Positions that test one skill."""

    skill: Skill
    positions: Positions
    moves: list[str]
    right: Array  # (n, columns) bool

    def are_right(self, columns: Array) -> Array:
        """(n,) bool. FAILED is wrong."""
        return self.right[np.arange(len(columns)), columns] & (columns != FAILED)

    def by_chance(self) -> Array:
        """(n,): how often a player that picks any open column is right."""
        return self.right.sum(axis=1) / self.positions.masks().sum(axis=1)


def puzzles_among(skill: Skill, facts: Facts) -> tuple[Array, Array]:
    """The indices of the positions that test a skill, and their right columns."""
    right = skill.right(facts)
    rows = np.flatnonzero(right.any(axis=1) & (facts.is_open & ~right).any(axis=1))
    return rows, right[rows]


def draw_puzzles(
    board: Board, skills: Iterable[Skill], count: int, rng: np.random.Generator, unwanted: Callable[[Positions], Array]
) -> list[Puzzles]:
    """Up to `count` for each skill. No two of them come from one game, so each is a trial of its own."""
    games = _varied_games(board, 12 * count, rng)
    played = games.transitions()
    order = rng.permutation(len(played))
    order = order[np.sort(np.unique(played.positions.keys()[order], return_index=True)[1])]
    order = order[~unwanted(played.positions[order])]
    solver = cache(lambda: Solver(board, memory_mb=64, guide=None))
    everything, found = Facts(played.positions[order], solver), []
    for skill in skills:
        rows, facts = order, everything
        if skill.to_solve:
            rows = order[skill.to_solve(everything)][: _TO_SOLVE * count]
            facts = Facts(played.positions[rows], solver)
        hits, right = puzzles_among(skill, facts)
        firsts = np.sort(np.unique(played.games[rows[hits]], return_index=True)[1])[:count]
        positions, sources = facts.positions[hits[firsts]], games.moves[played.games[rows[hits[firsts]]]]
        moves = [format_moves(game[:plies], board) for game, plies in zip(sources, positions.plies(), strict=True)]
        found.append(Puzzles(skill, positions, moves, right[firsts]))
    return found


class _Sensible(ByScores):
    def scores(self, positions: Positions) -> Array:
        return sensible_columns(positions)


def _varied_games(board: Board, count: int, rng: np.random.Generator) -> Games:
    """From careless play, which leaves wins lying, to careful play, which fills the board."""
    shares = (0.0, 0.1, 0.4)  # of moves that are at random
    openings = np.full((-(-count // len(shares)), board.cells), -1, np.int8)
    seats = np.zeros(len(openings), np.int64)
    return Games.join([play_games(Noisy(_Sensible(), share), None, board, openings, seats, rng) for share in shares])
