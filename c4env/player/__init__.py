"""The `Player` protocol with its optional parts, and the players that need no knowledge of the game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from c4env.errors import InputError, PlayerError, shown
from c4env.game.board import Board
from c4env.game.positions import Positions, as_columns
from c4env.player.declarations import Guarantees, Scale
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.threads import split

_GRAIN = 1024  # rows of scores that are worth a thread of their own


@runtime_checkable
class Player(Protocol):
    """Anything that chooses moves. The protocols below, and `declarations.py`, are what it may have besides."""

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        """One 0-based column for each position. It is called on live games only."""
        ...


class Rememberer(Player, Protocol):
    """A player with memory."""

    def new_game(self) -> Player:
        """A fresh player for one game and one seat, which is asked about that game's positions alone, in order."""
        ...


def has_memory(player: Player) -> TypeGuard[Rememberer]:
    return callable(getattr(player, "new_game", None))


def is_hosted(player: Player) -> bool:
    """Whether it runs in a process of its own, where its `choose` gives each position to a fresh copy."""
    return getattr(player, "is_hosted", False) is True


def fresh_copy(player: Player) -> Player:
    """The player for a new game, which for one with no memory is itself."""
    copy = player.new_game() if has_memory(player) else player
    if not callable(getattr(copy, "choose", None)):
        raise InputError(f"A player's new_game() must return a fresh player for one game, and not {shown(copy)}.")
    return copy


@runtime_checkable
class Scorer(Protocol):
    """A player that can show its thinking, and guide a `sequence` learner."""

    def scores(self, positions: Positions) -> Array:
        """(n, columns) floats. Higher is better, and -inf rules a column out."""
        ...


@runtime_checkable
class Sampler(Protocol):
    """A scorer whose scores depend on chance."""

    def sampled_scores(self, positions: Positions, rng: np.random.Generator) -> Array:
        """The scores by which `choose` plays when it is given a generator in the same state."""
        ...


@runtime_checkable
class Explainer(Protocol):
    """A player with more to show than its scores."""

    def details(self, positions: Positions) -> Mapping[str, Array]:
        """Further rows for `c4 move`, by name, each (n, columns)."""
        ...


@runtime_checkable
class TieBreaker(Protocol):
    """A player that uses chance only to choose among moves that it finds equal, and can say which those are."""

    def choices(self, positions: Positions) -> Array:
        """(n, columns) bool: every column that `choose` may play."""
        ...


@runtime_checkable
class BoardBound(Protocol):
    """A player that was made for one board, which commands then use by default."""

    @property
    def board(self) -> Board: ...


@runtime_checkable
class Named(Protocol):
    """A player that reports call by this name, and not by its class's."""

    @property
    def name(self) -> str: ...


@runtime_checkable
class NoteTaker(Protocol):
    """A player that keeps notes on its moves, such as its estimate of the position, for a learner to read later."""

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, Mapping[str, Array]]:
        """The columns, and arrays of shape (n, ...) by name. Every call gives the same names and shapes."""
        ...


class ByScores:
    """A base for players that play a column with the highest score, with ties broken at random."""

    rounding = 0.0  # scores that are closer than this may change places in another batch

    def scores(self, positions: Positions) -> Array:
        raise NotImplementedError

    def rank(self, positions: Positions) -> Array:
        """Scores with the same best columns, which may be quicker to find."""
        return self.scores(positions)

    def choices(self, positions: Positions) -> Array:
        return top_columns(self.rank(positions), self.rounding)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return best_columns(self.rank(positions), rng)


@dataclass(frozen=True)
class RandomPlayer:
    """Uniform over the open columns."""

    board: Board

    guarantees = Guarantees(no_memory=True)
    score_scale = Scale("0 for every column, since it doesn't think at all.", (0, 1))

    def scores(self, positions: Positions) -> Array:
        return np.where(positions.masks(), 0.0, -np.inf)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return best_columns(self.scores(positions), rng)


def is_plain_random(player: Player) -> bool:
    """Then a kernel can make its moves, with no call to Python."""
    return type(player) is RandomPlayer


@dataclass(frozen=True)
class _Policy:
    policy: Callable[[Array, Array], ArrayLike]
    name: str

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return _as_moves(self.policy(positions.observations(), positions.masks()), len(positions), "a policy's columns")


def as_player(policy: Callable[[Array, Array], ArrayLike]) -> Player:
    """A `Player` from a function of observations (n, rows, columns, 2) and masks (n, columns) to n columns.

    >>> as_player(lambda observations, masks: masks.argmax(axis=1)).choose(Positions.from_moves([""]), None)
    array([0])
    """
    return _Policy(policy, getattr(policy, "__name__", "policy"))


def chosen_columns(player: Player, positions: Positions, rng: np.random.Generator) -> Array:
    """`player.choose`, checked for type, shape and range. A full column is for the caller to judge."""
    columns = _as_moves(player.choose(positions, rng), len(positions), "a player's columns")
    if len(columns) and (columns.min() < 0 or columns.max() >= positions.board.columns):
        wrong = columns.min() if columns.min() < 0 else columns.max()
        raise PlayerError(
            "illegal", f"A player chose column {wrong}, which is outside 0 to {positions.board.columns - 1}."
        )
    return columns


def _as_moves(answer: ArrayLike, count: int, what: str) -> Array:
    try:
        return as_columns(answer, count, what)
    except InputError as error:
        raise PlayerError("illegal", str(error)) from None


def listed_choices(player: TieBreaker, positions: Positions) -> Array:
    """A checked copy of `player.choices`."""
    choices, columns = np.array(player.choices(positions), np.bool_, order="C"), positions.board.columns
    if choices.shape != (len(positions), columns) or not (choices @ np.ones(columns, np.bool_)).all():
        raise InputError(f"A player's choices must be (n, {columns}) booleans, with one or more a row.")
    return choices


def check_board(board: Board, positions: Positions) -> None:
    if positions.board != board:
        raise InputError(f"This player was made for the {board} board, but the positions are on {positions.board}.")


def top_columns(scores: Array, slack: float = 0.0) -> Array:
    """(n, columns) bool: the columns among which `best_columns` chooses, and those within `slack` of them."""
    out = np.empty(scores.shape, np.bool_)
    _mark_top(np.ascontiguousarray(scores, np.float64), slack, out)
    return out


def best_columns(scores: Array, rng: np.random.Generator) -> Array:
    """The highest-scoring column of each row, with ties broken at random."""
    columns = np.empty(len(scores), np.int64)
    split(_break_ties, len(scores), _GRAIN, np.ascontiguousarray(scores, np.float64), rng.random(len(scores)), columns)
    return columns


@kernel
def _mark_top(scores: Array, slack: float, out: Array) -> None:
    for i in range(len(scores)):
        best = -np.inf
        for column in range(scores.shape[1]):
            best = max(best, scores[i, column])
        for column in range(scores.shape[1]):
            out[i, column] = scores[i, column] >= best - slack


@kernel
def _break_ties(start: int, stop: int, scores: Array, draws: Array, columns: Array) -> None:
    for i in range(start, stop):
        best, ties = -np.inf, 0
        for column in range(scores.shape[1]):
            best = max(best, scores[i, column])
        for column in range(scores.shape[1]):
            ties += scores[i, column] == best
        passed, chosen = int(draws[i] * ties), 0
        for column in range(scores.shape[1]):
            is_best = scores[i, column] == best
            chosen += column * (is_best & (passed == 0))  # a branch here could never be predicted
            passed -= is_best
        columns[i] = chosen
