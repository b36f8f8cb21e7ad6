"""Positions with what is known of their scores."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

MARKS = {FULL: "-", UNKNOWN: "?"}  # how a text file writes these


@dataclass(frozen=True, eq=False, repr=False)
class PositionSet:
    """Positions with what is known of their scores, and the lines that could not be used."""

    moves: list[str]  # for a file of grids, one of the games that give each
    places: list[str]  # the file and line of each, for messages
    comments: list[str]  # what follows a # on each one's line
    positions: Positions
    scores: Array  # (n,) int8, or UNKNOWN
    column_scores: Array  # (n, columns) int8, or FULL or UNKNOWN
    outcomes: Array  # (n,) int8: +1, 0 or -1 for the side to move, or UNKNOWN. A file may give these and no scores
    faults: tuple[str, ...] = ()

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

    def has_scores(self) -> Array:
        """(n,) bool: the positions that come with any score."""
        return (self.scores != UNKNOWN) | ~np.isin(self.column_scores, (FULL, UNKNOWN)).all(axis=1)

    def __getitem__(self, which: Array | slice) -> "PositionSet":
        def some(values: Any) -> Any:
            is_picked = isinstance(values, list) and not isinstance(which, slice)
            return [values[row] for row in np.arange(len(self))[which]] if is_picked else values[which]

        return replace(
            self, **{each.name: some(getattr(self, each.name)) for each in fields(self) if each.name != "faults"}
        )

    @classmethod
    def join(cls, sets: list["PositionSet"]) -> "PositionSet":
        return cls(
            [moves for one in sets for moves in one.moves],
            [place for one in sets for place in one.places],
            [comment for one in sets for comment in one.comments],
            Positions(sets[0].positions.board, np.concatenate([one.positions.bits for one in sets])),
            np.concatenate([one.scores for one in sets]),
            np.concatenate([one.column_scores for one in sets]),
            np.concatenate([one.outcomes for one in sets]),
            tuple(fault for one in sets for fault in one.faults),
        )
