"""Skills: sets of positions from varied play, in which some columns are right and at least one is wrong."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.bots.scoring import WIN, sensible_columns
from c4agents.bots.tactical import BLOCKS, WINS, Tactical
from c4agents.solver.scores import FULL, UNKNOWN, plies_left
from c4agents.solver.solver import Solver
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.loop.seats import FAILED
from c4env.loop.whole_games import play_games
from c4env.player import ByScores
from c4env.player.agents import Agent
from c4env.player.wrappers import Noisy
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import phases_of
from c4train.judging.faults import lone_columns

_SIGHT = 4  # plies: as far as the opponent's win with its next move but one
_COMBINATION = (5, 7, 9)  # the plies that three to five of the mover's moves take
_NODES_A_PUZZLE = 50_000  # that the solver may search for each that it finds
_AT_ONCE = 512  # positions
_QUICK_COUNT = 200  # puzzles a skill, at each evaluation of a run
_OPENING, _MIDDLE, _END = range(3)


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

    def without_errors(self, phases: Sequence[int], combination: bool) -> Array:
        """The moves that keep the outcome, in the positions of those phases that have a `combination`, or have none.

        A position is left out if a shorter tactic decides it, or if it is slow to solve.
        """
        board, plies, right = self.positions.board, self.positions.plies(), np.zeros_like(self.is_open)
        has_tactic = (self.ends > 0 if combination else self.ends != 0).any(axis=1)
        rows = np.flatnonzero(self.is_quiet[:, 0] & ~has_tactic & np.isin(phases_of(plies, board.cells), phases))
        scores = self.solver().glance(self.positions[rows])
        best = scores.max(axis=1, initial=FULL)
        has_combination = (best > 0) & np.isin(plies_left(board.cells, plies[rows], best), _COMBINATION)
        is_wanted = (scores != UNKNOWN).all(axis=1) & (has_combination == combination)
        right[rows] = is_wanted[:, None] & (np.sign(scores) == np.sign(best)[:, None])
        return right & self.is_open


@dataclass(frozen=True)
class Skill:
    name: str
    task: str  # completes "It fails to ..."
    right: Callable[[Facts], Array]  # (n, columns) bool, with none in a position that doesn't test this skill
    plies: int | None = None  # that a player must look ahead; None where only the solver can tell


def _only_block(facts: Facts) -> Array:
    """A block that lets the opponent win on top of it loses as quickly as any other move, so it is left out."""
    blocks = facts.tactics == BLOCKS
    return blocks & (facts.tactics.max(axis=1, keepdims=True) < WINS) & (facts.ends != -2)


def _avoiding(facts: Facts, plies: int) -> Array:
    """Where some move loses on that ply: the moves that don't lose as soon."""
    loses = (facts.ends < 0) & (facts.ends >= -plies)
    return facts.is_quiet & (facts.ends == -plies).any(axis=1, keepdims=True) & facts.is_open & ~loses


TAKE_WIN = Skill("take-win", "take a win in one", lambda f: f.tactics == WINS, 1)
BLOCK = Skill("block", "block a win in one", _only_block, 2)
SKILLS = (
    TAKE_WIN,
    BLOCK,
    Skill("avoid-gift", "avoid playing under the opponent's winning cell", lambda f: _avoiding(f, 2), 2),
    Skill("make-fork", "force a win with its next move but one", lambda f: f.is_quiet & (f.ends == 3), 3),
    Skill("stop-fork", "stop a win with the opponent's next move but one", lambda f: _avoiding(f, 4), 4),
    Skill(
        "combination",
        "keep a win that is 3 to 5 moves away",
        lambda f: f.without_errors((_OPENING, _MIDDLE, _END), True),
    ),
    Skill("opening", "keep a win or a draw early in a game", lambda f: f.without_errors([_OPENING], False)),
    Skill("endgame", "keep a win or a draw late in a game", lambda f: f.without_errors([_END], False)),
)


@dataclass(frozen=True, eq=False)
class Puzzles:
    """Positions that test one skill."""

    skill: Skill
    positions: Positions
    moves: list[str]
    right: Array  # (n, columns) bool

    def __getitem__(self, rows: Array) -> "Puzzles":
        return Puzzles(self.skill, self.positions[rows], [self.moves[row] for row in rows], self.right[rows])

    def are_right(self, columns: Array) -> Array:
        """(n,) bool. FAILED is wrong."""
        return self.right[np.arange(len(columns)), columns] & (columns != FAILED)

    def by_chance(self) -> Array:
        """(n,): how often a player that picks any open column is right."""
        return self.right.sum(axis=1) / self.positions.masks().sum(axis=1)


def puzzles_among(skill: Skill, positions: Positions, count: int, groups: Array) -> tuple[Array, Array]:
    """The indices of the first `count` positions that test a skill, one at most from each group, and the right columns.

    There are fewer once the solver has done its share of work.
    """
    solver = cache(lambda: Solver(positions.board, memory_mb=16, guide=None))
    right, rows = np.zeros_like(positions.masks()), np.empty(0, np.int64)
    for start in range(0, len(positions), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        facts = Facts(positions[part], solver)
        right[part] = skill.right(facts)
        found = np.flatnonzero(right[part].any(axis=1) & (facts.is_open & ~right[part]).any(axis=1))
        rows = np.concatenate([rows, start + found])
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])][:count]
        if len(rows) == count or (not skill.plies and solver().nodes > (count / 3 + len(rows)) * _NODES_A_PUZZLE):
            break
    return rows, right[rows]


def draw_puzzles(
    board: Board,
    skills: Iterable[Skill],
    count: int,
    rng: np.random.Generator,
    unwanted: Callable[[Positions], Array] | None = None,
) -> list[Puzzles]:
    """Up to `count` for each skill. No two of them come from one game, so each is a trial of its own."""
    games = _varied_games(board, 12 * count, rng)
    played, found = games.transitions(), []
    order = rng.permutation(len(played))
    order = order[np.sort(np.unique(played.positions.keys()[order], return_index=True)[1])]
    order = order[~unwanted(played.positions[order])] if unwanted else order
    for skill in skills:
        hits, right = puzzles_among(skill, played.positions[order], count, played.games[order])
        positions, sources = played.positions[order[hits]], games.moves[played.games[order[hits]]]
        moves = [format_moves(game[:plies], board) for game, plies in zip(sources, positions.plies(), strict=True)]
        found.append(Puzzles(skill, positions, moves, right))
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


def quick_skills(agent: Agent, seed: int) -> dict[str, float]:
    """The share of unseen puzzles that it gets right, in each skill that needs no solver."""
    rng, shares = np.random.default_rng(seed), {}
    for puzzles in _quick_puzzles(agent.board):
        right = puzzles.are_right(lone_columns(agent, puzzles.positions, rng, None, puzzles.moves))
        if (unseen := ~agent.source.has_seen(puzzles.positions)).any():
            shares[puzzles.skill.name] = float(right[unseen].mean())
    return shares


@cache
def _quick_puzzles(board: Board) -> list[Puzzles]:
    drawn = draw_puzzles(board, [skill for skill in SKILLS if skill.plies], _QUICK_COUNT, np.random.default_rng(0))
    return [puzzles for puzzles in drawn if puzzles.moves]
