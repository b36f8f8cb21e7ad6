"""Makes a new run's folder, and never over another."""

import json
import os
import platform
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path

from c4agents.origin import DataFile
from c4agents.stored.checkpoint import FOLDER, Checkpoint
from c4agents.stored.storage import write_text
from c4env.errors import InputError, shown
from c4env.registry import user_modules
from c4train.config import Config
from c4train.run_folders.locks import locked
from c4train.run_folders.run import FORMAT, RUNS, VERSION, Run
from c4train.yamlfile import format_yaml

_UNPORTABLE = re.compile(r'[:*?"<>|]|^ |[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE)
_PACKAGES = ("c4env", "numpy", "numba", "gymnasium", "torch")


@dataclass(frozen=True)
class Inputs:
    """What a config names, by those names. A run keeps a copy of each, so that they can't change under it."""

    agents: Mapping[str, Checkpoint]
    files: Mapping[str, Path]
    data: list[DataFile]  # those of the files that it learns from, after those that its start has learned from


def default_folders(name: str) -> Iterator[Path]:
    """runs/NAME, runs/NAME-2 and so on, without end."""
    if fault := _UNPORTABLE.search(name):
        raise InputError(
            f"The name {shown(name)} can't be used for a folder on every system, because of {shown(fault[0])}. "
            "Choose another name, or give --out."
        )
    return (RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))


def create_run(config: Config, inputs: Inputs, out: Path | None) -> Run:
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


def write_config(folder: Path, config: Config) -> None:
    write_text(Run(folder).config_path, format_yaml(config.values()))


def write_marker(folder: Path, marker: Mapping[str, object]) -> None:
    write_text(folder / "run.json", json.dumps(marker, indent=2) + "\n")


def _fill(folder: Path, config: Config, inputs: Inputs) -> None:
    (folder / FOLDER).mkdir()
    write_config(folder, config)
    for original, checkpoint in inputs.agents.items():
        copy = Run(folder).input_path(original)
        copy.parent.mkdir(exist_ok=True)
        checkpoint.save(copy)
    for original, path in inputs.files.items():
        copy = Run(folder).file_path(original)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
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
        "data": list(map(asdict, inputs.data)),
    }
    write_marker(folder, marker)
