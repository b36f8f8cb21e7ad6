"""The runs behind the folders that a user names, where a sweep stands for all of its runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from c4env.errors import InputError, as_list
from c4train.run_folders.run import Run
from c4train.sweeps.plan import Plan

if TYPE_CHECKING:
    import pandas

Folders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def as_paths(folders: Folders) -> list[Path]:
    return list(map(Path, as_list(folders)))


def run_groups(folders: Folders, with_trials: bool = False) -> list[tuple[str, list[Run]]]:
    """A label and its runs: one group for a run, and one for each setting of a sweep, with its seeds.

    A search that has come to its result has the groups of that alone, unless `with_trials`.
    """
    paths = as_paths(folders)
    if not paths:
        raise InputError("Give at least one run or sweep folder.")
    names = [path.resolve().name for path in paths]
    groups = []
    for path, label in zip(paths, names if len(set(names)) == len(names) else map(str, paths), strict=True):
        if not Plan.exists(path):
            groups.append((label, [Run.open(path)]))
            continue
        plan = Plan.load(path)
        plan = Plan([*plan.trials, *plan.jobs]) if with_trials or not plan.jobs else plan
        for setting, runs in plan.runs_by_setting(path).items():
            groups.append((f"{label}: {setting}" if setting and len(paths) > 1 else setting or label, runs))
    return groups


def read_metrics(folders: Folders) -> "pandas.DataFrame":
    """`run.metrics()` for several runs and sweeps, as one table."""
    import pandas

    tables = [run.metrics() for _, runs in run_groups(folders, with_trials=True) for run in runs]
    if not tables:
        raise InputError("This sweep has no finished run yet.")
    return pandas.concat(tables, ignore_index=True)
