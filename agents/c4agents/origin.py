"""What an agent has had besides its own games. Every report on it says so."""

from dataclasses import dataclass, field

import numpy as np

from c4env.game.positions import Positions
from c4env.runtime.kernels import Array


@dataclass(frozen=True)
class DataFile:
    """A file that a run learns from, or that the agent with which it began has learned from."""

    file: str
    solver_scores: bool


@dataclass(frozen=True)
class Origin:
    warm_start: str | None = None  # its run's `start_from`
    data: list[DataFile] = field(default_factory=list)

    @property
    def solver_scores(self) -> bool:
        return any(each.solver_scores for each in self.data)

    def sentences(self, who: str = "Its run") -> list[str]:
        said = [f'{who} had a warm start from {self.warm_start}, so "untrained" means that agent.'] * bool(
            self.warm_start
        )
        for solved, what in ((True, "solver scores"), (False, "recorded games")):
            if files := [each.file for each in self.data if each.solver_scores == solved]:
                said.append(f"{who} has seen {what} ({', '.join(files)}), so it didn't learn from play alone.")
        return said


def origin_of(player: object) -> Origin:
    found = getattr(player, "origin", None)
    return found if isinstance(found, Origin) else Origin()


def in_data(data_keys: Array | None, positions: Positions) -> Array | None:
    """(n,) bool: the positions that were in a run's data, as they are or mirrored. None if that isn't known."""
    return None if data_keys is None else np.isin(positions.keys(), data_keys)
