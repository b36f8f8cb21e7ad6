"""The run folder."""

import hashlib
import json
import os
import platform
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from c4agents.checkpoint import FOLDER, Checkpoint, listed_imports
from c4agents.storage import write_text
from c4env.errors import InputError, shown
from c4env.registry import made_with, user_modules
from c4train.budget import Budget
from c4train.config import Config, load_config
from c4train.metrics import scalars
from c4train.yamlfile import format_yaml

if TYPE_CHECKING:
    import pandas

FORMAT, VERSION = "c4env run", 2
RUNS = Path("runs")
_UNPORTABLE = re.compile(r'[:*?"<>|]|^ |[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE)
_PACKAGES = ("c4env", "numpy", "numba", "gymnasium", "torch")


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
        return self.path / "inputs" / f"{hashlib.sha256(original.encode()).hexdigest()[:12]}.npz"


def open_run(path: str | os.PathLike[str]) -> Run:
    """The run in a folder that `train` wrote, be it live, stopped or finished."""
    return Run.open(path)


def ending(budget: Budget, records: Sequence[dict[str, Any]]) -> str | None:
    """The key of the limit that ended a run with these records, or None if it has not ended."""
    last = records[-1] if records else {}
    return budget.reached(last["games"], last["seconds"], last["score"]) if last.get("type") == "evaluation" else None


def default_folders(name: str) -> Iterator[Path]:
    """runs/NAME, runs/NAME-2 and so on, without end."""
    if fault := _UNPORTABLE.search(name):
        raise InputError(
            f"The name {shown(name)} can't be used for a folder on every system, because of {shown(fault[0])}. "
            "Choose another name, or give --out."
        )
    return (RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))


def create_run(config: Config, inputs: Mapping[str, Checkpoint], out: Path | None) -> Run:
    """Make `out`, or else the first of the default folders that is free. It appears whole or not at all."""
    if out is not None:
        check_free(out)
        if out.is_dir():
            with locked(out):
                _fill(out, config, inputs)
            return Run(out)
    parent, choices = (RUNS, default_folders(config.name)) if out is None else (out.parent, iter([out]))
    draft = parent / f".new-{uuid.uuid4().hex[:8]}"
    try:
        draft.mkdir(parents=True)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(
            f"Can't make a run folder in {parent}: {error.strerror}. Choose another with --out."
        ) from error
    try:
        _fill(draft, config, inputs)
        for path in choices:
            try:
                if out or not os.path.lexists(path):
                    return Run(draft.rename(path))
            except OSError:  # another process may have just taken the name
                if out:
                    check_free(out)
                if out or not path.exists():
                    raise
        raise AssertionError("unreachable")
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_free(out: Path) -> None:
    if os.path.lexists(out) and (not out.is_dir() or any(path.name != ".lock" for path in out.iterdir())):
        fix = f", or continue that run with `c4 train --resume {out}`" if (out / "run.json").exists() else ""
        raise InputError(f"{out} already exists, and is never overwritten. Choose another folder{fix}.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The right to write into a folder. The operating system holds the lock, so it dies with the process."""
    lock = FileLock(folder / ".lock", timeout=0.5)  # long enough to outlast the glance of `is_locked`
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    """Whether a process is writing into the folder."""
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that we may only read
        return False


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


def write_config(folder: Path, config: Config) -> None:
    write_text(Run(folder).config_path, format_yaml(config.values()))


def _fill(folder: Path, config: Config, inputs: Mapping[str, Checkpoint]) -> None:
    (folder / FOLDER).mkdir()
    write_config(folder, config)
    for original, checkpoint in inputs.items():
        copy = Run(folder).input_path(original)
        copy.parent.mkdir(exist_ok=True)
        checkpoint.save(copy)
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    marker = {
        "format": FORMAT,
        "version": VERSION,
        "seed": config.seed,
        "versions": versions,
        "imports": user_modules(),
    }
    write_text(folder / "run.json", json.dumps(marker, indent=2) + "\n")
