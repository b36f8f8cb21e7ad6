"""A run's folder, as it is read."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c4agents.origin import DataFile, Origin
from c4agents.stored.checkpoint import listed_imports
from c4agents.stored.inputs import input_path
from c4env.errors import InputError
from c4env.registry import made_with
from c4train.budget import Budget
from c4train.config import Config, load_config
from c4train.run_folders.metrics import scalars

if TYPE_CHECKING:
    import pandas

FORMAT, VERSION = "c4env run", 3
RUNS = Path("runs")


@dataclass(frozen=True)
class Run:
    """A run's folder, to read. It works as a path, and as a player: `make_player(run)`."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Run":
        _marker(Path(path))
        return cls(Path(path))

    @cached_property
    def config(self) -> Config:
        with made_with(self.imports()):
            return load_config(self.config_path)

    def imports(self) -> list[str]:
        """The user's modules that the run was made with. They are for messages, and are never imported."""
        return listed_imports(_marker(self.path))

    def marker(self) -> dict[str, Any]:
        """What run.json holds. Its `device` is the one that it last trained on, for a learner that has a choice."""
        return _marker(self.path)

    @property
    def config_path(self) -> Path:
        return self.path / "config.yaml"

    @property
    def metrics_path(self) -> Path:
        return self.path / "metrics.jsonl"

    def records(self, kind: str | None = None) -> list[dict[str, Any]]:
        """The entries of metrics.jsonl, or those of one `type`. An entry that is still being written is left out."""
        data = self.metrics_path.read_bytes() if self.metrics_path.exists() else b""
        records = []
        for number, line in enumerate(data.split(b"\n")[:-1], start=1):
            try:
                record = json.loads(line) if line.strip() else None
                records += [record] if record and record["type"] == (kind or record["type"]) else []
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{self.metrics_path}, line {number} is damaged. Delete that line.") from error
        return records

    def data_files(self) -> list[DataFile]:
        return [DataFile(**each) for each in self.marker().get("data", ())]

    def origin(self) -> Origin:
        return Origin(self.config.start_from, self.data_files())

    def is_finished(self) -> bool:
        return ending(self.config.budget(), self.records()) is not None

    def metrics(self) -> "pandas.DataFrame":
        """Every logged number as a row of `run`, `games`, `seconds`, `metric` and `value`."""
        import pandas

        rows = [
            (str(self.path), record["games"], record["seconds"], name, float(value))
            for record in self.records()
            for name, value in scalars(record)
        ]
        return pandas.DataFrame(rows, columns=["run", "games", "seconds", "metric", "value"])

    def input_path(self, original: str) -> Path:
        """The run's own copy of a trained agent that its config names."""
        return input_path(self.path, original)

    def file_path(self, original: str) -> Path:
        """The same for a file of positions or games."""
        suffix = Path(original).suffix.lower()
        return input_path(self.path, f"file:{original}", suffix if suffix[1:].isalnum() else "")


def open_run(path: str | os.PathLike[str]) -> Run:
    """The run in a folder that `train` wrote, be it live, stopped or finished."""
    return Run.open(path)


def ending(budget: Budget, records: Sequence[dict[str, Any]]) -> str | None:
    """The key of the limit that ended a run with these records, or None if it has not ended."""
    last = records[-1] if records else {}
    return budget.reached(last) if last.get("type") == "evaluation" else None


def read_marker(path: Path, kind: str, newest: int, expected: str) -> dict[str, Any]:
    """The JSON file that says what its folder is."""
    try:
        marker = json.loads(path.read_bytes())
        ours, too_new = marker["format"] == kind, marker["version"] > newest
    except (OSError, ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        raise InputError(f"{path.parent} has no readable {path.name}, so it is not {expected}.")
    if too_new:
        raise InputError(f"{path.parent} was written by a newer c4env (format {marker['version']}). Upgrade c4env.")
    return marker


def _marker(folder: Path) -> dict[str, Any]:
    return read_marker(folder / "run.json", FORMAT, VERSION, "a run folder. Give a folder that `c4 train` wrote")
