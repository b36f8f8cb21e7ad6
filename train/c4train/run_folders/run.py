"""A run's folder, as it is read."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c4agents.stored.checkpoint import listed_imports
from c4agents.stored.migrations import upgraded_config, upgraded_source
from c4agents.stored.storage import read_marker
from c4env.errors import InputError
from c4env.player.source import Source
from c4env.user_code import made_with
from c4train.budget import Budget
from c4train.config import Config, load_config
from c4train.config.loading import MAX_STORED_BYTES, read_values
from c4train.run_folders.metrics import scalars
from c4train.textfile import parse_yaml, read_text

if TYPE_CHECKING:
    import pandas

RUNS = Path("runs")


@dataclass(frozen=True)
class Run:
    """A run's folder, to read. It works as a path, and as a player: `make_player(run)`."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Run":
        (run := cls(Path(path))).marker()
        return run

    @cached_property
    def config(self) -> Config:
        with made_with(self.imports()):
            return load_config(self.config_path)

    def imports(self) -> list[str]:
        """The user's modules that the run was made with. They are for messages, and are never imported."""
        return listed_imports(self.marker())

    def marker(self) -> dict[str, Any]:
        """What run.json holds. Its `device` is the one that it last trained on, for a learner that has a choice."""
        return read_marker(self.path / "run.json", "run")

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

    def values(self) -> dict[str, Any]:
        """Its config's values, unchecked, for which none of the user's modules is needed."""
        try:
            sections = re.split(r"\n(?=\w)", read_text(self.config_path, MAX_STORED_BYTES))
            values = {key: value for text in sections for key, value in _section(text).items()}
        except (InputError, AttributeError):  # it was edited into another layout, or is damaged: the whole will tell
            return read_values(self.config_path, str(self.config_path))
        return upgraded_config(values, self.marker()["version"])

    def budget(self) -> Budget:
        return Budget.of(self.values())

    def origin(self) -> Source:
        """Its agent's source, without the weights and the positions."""
        marker = self.marker()
        stored = marker.get("source")
        return Source.from_stored(
            stored or upgraded_source(marker["version"], self.values().get("start_from"), marker.get("data", []))
        )

    def is_finished(self) -> bool:
        return ending(self.budget(), self.records()) is not None

    def metrics(self) -> "pandas.DataFrame":
        """Every logged number as a row of `run`, `games`, `seconds`, `metric` and `value`."""
        import pandas

        rows = [
            (str(self.path), record["games"], record["seconds"], name, float(value))
            for record in self.records()
            for name, value in scalars(record)
        ]
        return pandas.DataFrame(rows, columns=["run", "games", "seconds", "metric", "value"])


def open_run(path: str | os.PathLike[str]) -> Run:
    """The run in a folder that `train` wrote, be it live, stopped or finished.

    >>> open_run(run.path).config.board
    '7x6'
    """
    return Run.open(path)


def ending(budget: Budget, records: Sequence[dict[str, Any]]) -> str | None:
    """The key of the limit that ended a run with these records, or None if it has not ended."""
    last = records[-1] if records else {}
    return budget.reached(last) if last.get("type") == "evaluation" else None


@lru_cache(1024)
def _section(text: str) -> dict[str, Any]:
    """YAML is slow to read, and runs share most of their top-level sections, so each distinct one is parsed once."""
    return parse_yaml(text, "") or {}
