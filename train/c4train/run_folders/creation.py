"""Makes a new run's folder, and never over another."""

import os
import platform
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

from c4agents.stored.checkpoint import FOLDER
from c4agents.stored.migrations import VERSION
from c4agents.stored.storage import locked, write_marker, write_text
from c4env.errors import InputError, shown
from c4env.player.source import Source
from c4env.user_code import user_modules
from c4train.config import Config
from c4train.run_folders.inputs import Inputs
from c4train.run_folders.run import RUNS, Run
from c4train.textfile import format_yaml

_UNPORTABLE = re.compile(r'[:*?"<>|]|^ |[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE)
_PACKAGES = ("c4env", "numpy", "numba", "gymnasium", "torch")


def default_folders(name: str) -> Iterator[Path]:
    """runs/NAME, runs/NAME-2 and so on, without end."""
    if fault := _UNPORTABLE.search(name):
        raise InputError(
            f"The name {shown(name)} can't be used for a folder on every system, because of {shown(fault[0])}. "
            "Choose another name, or give --out."
        )
    return (RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))


def create_run(config: Config, inputs: Inputs, source: Source, out: Path | None) -> Run:
    """Make `out`, or else the first of the default folders that is free. It appears whole or not at all."""
    if out is not None:
        check_free(out)
        if out.is_dir():
            with locked(out):
                _fill(out, config, inputs, source)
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
        _fill(draft, config, inputs, source)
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


def describe_run(run: Run, config: Config, source: Source, **notes: object) -> None:
    """Write its config and its marker, in today's format."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    marker = run.path / "run.json"
    began: dict[str, Any] = (
        run.marker()
        if marker.exists()
        else {"seed": config.seed, "versions": versions, "imports": list(user_modules())}
    )
    began.pop("data", None)
    if not marker.exists() or began["version"] < VERSION or config != run.config:
        write_text(run.config_path, format_yaml(config.values()))
    write_marker(marker, "run", began | {"source": source.stored()} | notes)


def _fill(folder: Path, config: Config, inputs: Inputs, source: Source) -> None:
    (folder / FOLDER).mkdir()
    inputs.save(folder)
    describe_run(Run(folder), config, source)
