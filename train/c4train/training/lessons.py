"""A data stage's file: its examples, the part that is held out, and the rounds in which the rest is served."""

import logging
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from c4agents.examples import Examples
from c4agents.solver.scores import FULL, UNKNOWN
from c4env.errors import InputError
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4train.config.schema import DataStage
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import finished_games

MAX_EXAMPLES = 5_000_000
_ROUND = 16_384  # examples
_MOST_HELD_OUT = 20_000  # positions or games, which are enough for a loss
_HOLDING_STREAM, _ORDER_STREAM = 1011, 1012


@dataclass(frozen=True, eq=False)
class Lesson:
    examples: Examples
    taught: Array  # the rows of `examples` that are not held out
    held_out: Examples
    has_solver_scores: bool
    epochs: int
    seed: int

    @classmethod
    def of(cls, given: PositionSet, stage: DataStage, seed: int) -> "Lesson":
        """A position is held out with its repeats and its mirror image, and a game as a whole."""
        games, is_over, keys = finished_games(given), given.positions.finished(), given.positions.keys()
        is_solved = (given.outcomes != UNKNOWN) & ~is_over
        _check(given, stage, int(is_solved.sum()), games)
        parts = [(_solved(given, is_solved), keys[is_solved]), _played(games, keys[is_over])]
        examples, groups = _joined([part for part, _ in parts if len(part)]), np.concatenate([k for _, k in parts])
        distinct = np.random.default_rng([seed, _HOLDING_STREAM]).permutation(np.unique(groups))
        count = min(int(np.ceil(stage.held_out * len(distinct))), len(distinct) - 1, _MOST_HELD_OUT)
        is_held = np.isin(groups, distinct[:count])
        return cls(examples, np.flatnonzero(~is_held), examples[is_held], bool(is_solved.any()), stage.epochs, seed)

    @cached_property
    def rounds_an_epoch(self) -> int:
        return -(-len(self.taught) // _ROUND)

    @property
    def rounds(self) -> int:
        return self.epochs * self.rounds_an_epoch

    def round(self, number: int) -> Examples:
        epoch, part = divmod(number, self.rounds_an_epoch)
        order = _order(len(self.taught), self.seed, epoch)
        return self.examples[self.taught[np.array_split(order, self.rounds_an_epoch)[part]]]


@lru_cache(1)
def _order(count: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, _ORDER_STREAM, epoch]).permutation(count)


def _check(given: PositionSet, stage: DataStage, solved: int, games: Games) -> None:
    board, usable = given.positions.board, solved + len(games)
    if len(given.faults) > len(given):
        raise InputError(f"Most of {stage.data} doesn't fit the board {board}. Is it for another? {given.faults[0]}")
    if not (count := solved + int((games.lengths() - games.openings).sum())):
        raise InputError(
            f"{stage.data} has positions alone, with no score and no finished game, so there is nothing to learn. "
            f"`c4 solve --board {board} --file {stage.data}` adds the scores."
        )
    if count > MAX_EXAMPLES:
        raise InputError(f"{stage.data} has {count:,} examples, and the limit is {MAX_EXAMPLES:,}. Split it in stages.")
    log = logging.getLogger("c4env")
    if given.faults:
        log.warning("Skipped %d that can't be read. %s", len(given.faults), given.faults[0])
    if usable < len(given):
        log.warning("%s: skipped %d that have no score and are no finished game.", stage.data, len(given) - usable)


def _solved(given: PositionSet, which: Array) -> Examples:
    scores, table = given.scores[which, None], given.column_scores[which]
    is_known = (table != UNKNOWN) & (table != FULL)
    best = ((table == scores) & is_known).astype(np.float32)
    best /= np.maximum(best.sum(axis=1, keepdims=True), 1)
    move_values = np.where(is_known, np.sign(table), np.float32(np.nan))
    return Examples(given.positions[which], given.outcomes[which].astype(np.float32), best, move_values)


def _played(games: Games, keys: Array) -> tuple[Examples, Array]:
    """The moves after any random opening, and the key of each one's game. Only the last move's value is certain."""
    moves = games.transitions()
    played = np.eye(games.board.columns, dtype=np.float32)[moves.columns]
    is_last = np.diff(moves.games, append=-1) != 0
    move_values = np.where((played > 0) & is_last[:, None], moves.results[:, None], np.float32(np.nan))
    return Examples(moves.positions, moves.results, played, move_values), keys[moves.games]


def _joined(parts: list[Examples]) -> Examples:
    if len(parts) == 1:
        return parts[0]
    arrays = ((part.positions.bits, part.values, part.moves, part.move_values) for part in parts)
    bits, *others = map(np.concatenate, zip(*arrays, strict=True))
    return Examples(Positions(parts[0].positions.board, bits), *others)
