"""What made an agent, and which positions it has seen. Stored files keep this one value, and reports show it."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4env.user_code import SCRIPT, Code


@dataclass(frozen=True)
class DataFile:
    """A file that an agent has learned from."""

    file: str
    solver_scores: bool


@dataclass(frozen=True)
class Source:
    """A bot has none of this, so its source is false."""

    weights: str = ""  # the fingerprint of what a trained agent has learned
    code: Code = field(default_factory=dict)  # the user's own
    inputs: Mapping[str, str] = field(default_factory=dict)  # the fingerprint of each agent and file in its config
    warm_start: str | None = None  # its config's `start_from`
    data: tuple[DataFile, ...] = ()  # those of its warm start first
    is_complete: bool = True  # `data` and `seen` are all that it has seen
    seen: Array | None = field(default=None, compare=False, repr=False)  # the `keys()` of the positions in its data
    file: Path | None = field(default=None, compare=False)  # the checkpoint that it was read from

    def __bool__(self) -> bool:
        return self != Source()

    @property
    def solver_scores(self) -> bool:
        return any(each.solver_scores for each in self.data)

    def has_seen(self, positions: Positions) -> Array:
        """(n,) bool: the positions that were in its data, as they are or mirrored."""
        return np.zeros(len(positions), np.bool_) if self.seen is None else np.isin(positions.keys(), self.seen)

    def changed_since(self, earlier: "Source") -> list[str]:
        """The names of the source files and the inputs that have changed. A script's part may move into a module."""
        now, then = ({**each.code, **each.inputs} for each in (self, earlier))
        gone = [name for name in earlier.code.keys() - now.keys() if not name.startswith(SCRIPT)]
        return sorted([*gone, *(name for name in now.keys() & then.keys() if now[name] != then[name])])

    def sentences(self, who: str) -> list[str]:
        """What a report says of an agent that didn't begin from nothing, or didn't learn from play alone."""
        said = []
        if self.warm_start:
            said.append(f'{who} had a warm start from {self.warm_start}, so "untrained" means that agent.')
        for solved, what in ((True, "solver scores"), (False, "recorded games")):
            if files := [each.file for each in self.data if each.solver_scores == solved]:
                said.append(f"{who} has seen {what} ({', '.join(files)}), so it didn't learn from play alone.")
        return said

    def shared(self) -> "Source":
        """For a file that others will get: it names none of the user's folders."""
        return replace(
            self,
            inputs={_last_part(name): value for name, value in self.inputs.items()},
            warm_start=self.warm_start and _last_part(self.warm_start),
            data=tuple(replace(each, file=_last_part(each.file)) for each in self.data),
        )

    def stored(self) -> dict[str, Any]:
        """As JSON values. The file that holds them keeps `seen` as an array."""
        return {
            "code": dict(sorted(self.code.items())),
            "inputs": dict(sorted(self.inputs.items())),
            "warm_start": self.warm_start,
            "data": list(map(asdict, self.data)),
            "is_complete": self.is_complete,
        }

    def notes(self) -> dict[str, str]:
        """All of it as texts, for the metadata of a file that others will get."""
        seen = {} if self.seen is None else {"c4env.seen": base64.b64encode(self.seen.tobytes()).decode()}
        return {"c4env.source": json.dumps(self.shared().stored())} | seen

    @classmethod
    def from_notes(cls, notes: Mapping[str, str], board: Board) -> "Source":
        if "c4env.source" not in notes:  # it was written elsewhere, or by a release that named the data and no more
            return cls.from_stored({"data": json.loads(notes.get("c4env.data", "[]")), "is_complete": False})
        seen = np.frombuffer(base64.b64decode(notes["c4env.seen"]), board.dtype) if "c4env.seen" in notes else None
        return cls.from_stored(json.loads(notes["c4env.source"]), seen)

    @classmethod
    def from_stored(cls, values: Mapping[str, Any], seen: Array | None = None) -> "Source":
        return cls(**{**values, "data": tuple(DataFile(**each) for each in values.get("data", ()))}, seen=seen)


UNKNOWN_SOURCE = Source(is_complete=False)  # that of a file which doesn't say what its agent has seen


def source_of(player: object) -> Source:
    found = getattr(player, "source", None)
    return found if isinstance(found, Source) else Source()


def fingerprint(arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]


def file_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _last_part(path: str) -> str:
    """Of a path that may have been written on any system."""
    return PureWindowsPath(path).name
