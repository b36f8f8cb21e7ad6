"""Positions with what is known of them, and the kinds of position."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from operator import iadd
from typing import Any

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN, plies_left
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

MARKS = {FULL: "-", UNKNOWN: "?"}  # how a text file writes these
_NOT_GIVEN: Any = None
PHASES = ("opening", "middle", "end")
KINDS = tuple(f"{phase}-{difficulty}" for phase in PHASES for difficulty in ("easy", "medium", "hard"))


@dataclass(frozen=True, eq=False, repr=False)
class PositionSet:
    """Positions with what is known of their scores and their games, and the lines that could not be used."""

    moves: list[str]  # for a file of grids, one of the games that give each
    places: list[str]  # the file and line of each, for messages
    comments: list[str]  # what follows a # on each one's line
    positions: Positions
    scores: Array  # (n,) int8, or UNKNOWN
    column_scores: Array  # (n, columns) int8, or FULL or UNKNOWN
    outcomes: Array  # (n,) int8: +1, 0 or -1 for the side to move, or UNKNOWN. A file may give these and no scores
    faults: tuple[str, ...] = ()
    red: list[str] = _NOT_GIVEN  # who moved first in each game, or ""
    blue: list[str] = _NOT_GIVEN
    openings: Array = _NOT_GIVEN  # (n,) int8: how many leading plies neither player chose, or UNKNOWN
    results: Array = _NOT_GIVEN  # (n,) int8: how the game ended: +1, 0 or -1 for Red, or UNKNOWN

    def __post_init__(self) -> None:
        for name in ("red", "blue", "openings", "results"):
            if getattr(self, name) is _NOT_GIVEN:
                unknown = [""] * len(self) if name in ("red", "blue") else np.full(len(self), UNKNOWN, np.int8)
                object.__setattr__(self, name, unknown)

    def __len__(self) -> int:
        return len(self.moves)

    def __repr__(self) -> str:
        return f"{len(self):,} positions on {self.positions.board}, {self.has_scores().sum():,} with scores"

    @cached_property
    def observations(self) -> Array:
        return self.positions.observations()

    @cached_property
    def masks(self) -> Array:
        return self.positions.masks()

    @cached_property
    def kinds(self) -> list[str]:
        """Each position's kind, such as `middle-easy`, or "" where it has no score or its game is over."""
        is_known = (self.scores != UNKNOWN) & ~self.positions.finished()
        kinds = kinds_of(self.positions, self.scores).tolist()
        return [KINDS[kind] if known else "" for kind, known in zip(kinds, is_known.tolist(), strict=True)]

    def has_scores(self) -> Array:
        """(n,) bool: the positions that come with any score."""
        return (self.scores != UNKNOWN) | (self.column_scores > FULL).any(axis=1)

    def __getitem__(self, which: Array | slice) -> "PositionSet":
        def some(values: Any) -> Any:
            is_picked = isinstance(values, list) and not isinstance(which, slice)
            return [values[row] for row in np.arange(len(self))[which]] if is_picked else values[which]

        return replace(
            self, **{each.name: some(getattr(self, each.name)) for each in fields(self) if each.name != "faults"}
        )

    @classmethod
    def join(cls, sets: list["PositionSet"]) -> "PositionSet":
        return cls(*(_joined([getattr(one, field.name) for one in sets]) for field in fields(cls)))


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], Positions):
        return Positions(parts[0].board, np.concatenate([part.bits for part in parts]))
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else reduce(iadd, parts, type(parts[0])())


def kinds_of(positions: Positions, scores: Array) -> Array:
    """Indices into KINDS. The phase goes by thirds of the board played, and the difficulty by thirds left to play."""
    cells, plies = positions.board.cells, positions.plies()
    return 3 * phases_of(plies, cells) + np.minimum(3 * (plies_left(cells, plies, scores) - 1) // cells, 2)


def phases_of(plies: Array, cells: int) -> Array:
    """Indices into PHASES."""
    return np.maximum(3 * plies - 1, 0) // cells
