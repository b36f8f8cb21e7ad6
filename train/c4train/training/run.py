"""The run folder."""

import hashlib
import json
import os
import platform
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from c4agents.checkpoint import FOLDER, Checkpoint
from c4agents.storage import write_text
from c4env.errors import InputError
from c4train.config import Config, load_config
from c4train.yamlfile import format_yaml

FORMAT, VERSION = "c4env run", 1
_RUNS = Path("runs")
_PACKAGES = ("c4env", "numpy", "numba", "gymnasium", "torch")


@dataclass(frozen=True)
class Run:
    """A run's folder, to read. It works as a path, and as a player: `make_player(run)`."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Run":
        read_marker(Path(path) / "run.json", FORMAT, VERSION, "a run folder. Give a folder that `c4 train` wrote")
        return cls(Path(path))

    @cached_property
    def config(self) -> Config:
        return load_config(self.path / "config.yaml")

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
        return any(record["games"] == self.config.games for record in self.records("evaluation"))

    def input_path(self, original: str) -> Path:
        """The run's own copy of a trained agent that its config names."""
        return self.path / "inputs" / f"{hashlib.sha256(original.encode()).hexdigest()[:12]}.npz"


def default_folders(name: str) -> Iterator[Path]:
    """runs/NAME, runs/NAME-2 and so on, without end."""
    return (_RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))


def create_run(config: Config, inputs: Mapping[str, Checkpoint], out: Path | None) -> Run:
    """Make `out`, or else the first of the default folders that is free. It appears whole or not at all."""
    if out is not None:
        check_free(out)
        if out.is_dir():
            with locked(out):
                _fill(out, config, inputs)
            return Run(out)
    parent = _RUNS if out is None else out.parent
    draft = parent / f".new-{uuid.uuid4().hex[:8]}"
    try:
        draft.mkdir(parents=True)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(
            f"Can't make a run folder in {parent}: {error.strerror}. Choose another with --out."
        ) from error
    try:
        _fill(draft, config, inputs)
        for path in [out] if out else default_folders(config.name):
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
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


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


def write_config(folder: Path, config: Config) -> None:
    write_text(folder / "config.yaml", format_yaml(config.values()))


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
    marker = {"format": FORMAT, "version": VERSION, "seed": config.seed, "versions": versions}
    write_text(folder / "run.json", json.dumps(marker, indent=2) + "\n")
