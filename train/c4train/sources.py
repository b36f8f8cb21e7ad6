"""The runs behind the folders that a user names, where a sweep stands for all of its runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from c4agents.learner import UNREGISTERED
from c4env.errors import InputError, as_list
from c4train.run_folders.run import Run, ending
from c4train.sweeps.plan import Plan

if TYPE_CHECKING:
    import pandas

Item = TypeVar("Item")
Folders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def as_paths(folders: Folders) -> list[Path]:
    return list(map(Path, as_list(folders)))


class Seeds(Generic[Item]):
    """Gathers the runs that differ only in their seed."""

    def __init__(self) -> None:
        self._groups: list[tuple[object, set[int], list[Item]]] = []

    def add(self, item: Item, run: Run | None, also: object = None) -> list[Item] | None:
        """A new group with `item` in it, which later ones may join. None if it has joined an earlier group."""
        if run is None:
            return [item]
        values, source = run.values(), run.origin()
        seed, _ = values.pop("seed", 0), values.pop("name", None)
        setting = values, source.code, source.inputs, also
        is_comparable = values["learner"]["kind"] != UNREGISTERED and ending(run.budget(), run.records())
        for its_setting, seeds, items in self._groups if is_comparable else ():
            if its_setting == setting and seed not in seeds:
                seeds.add(seed)
                items.append(item)
                return None
        self._groups.append((setting if is_comparable else None, {seed}, [item]))
        return self._groups[-1][2]


def labelled(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    if labels and len(labels) != len(names):
        raise InputError(f"Give one label for each of {', '.join(names)}, not {len(labels)} in all.")
    return list(map(str, labels or names))


def run_groups(folders: Folders, with_trials: bool = False) -> list[tuple[str, list[Run]]]:
    """A label and its runs: one group for each setting, with its seeds, be they a sweep's or trained apart.

    A search that has come to its result has the groups of that alone, unless `with_trials`.
    """
    paths = as_paths(folders)
    if not paths:
        raise InputError("Give at least one run or sweep folder.")
    names = [path.resolve().name for path in paths]
    groups, seeds = [], Seeds[Run]()
    for path, label in zip(paths, names if len(set(names)) == len(names) else map(str, paths), strict=True):
        if not Plan.exists(path):
            run = Run.open(path)
            groups += [(label, group)] if (group := seeds.add(run, run)) else []
            continue
        plan = Plan.load(path)
        plan = Plan([*plan.trials, *plan.jobs]) if with_trials or not plan.jobs else plan
        for setting, runs in plan.runs_by_setting(path).items():
            groups.append((f"{label}: {setting}" if setting and len(paths) > 1 else setting or label, runs))
    return groups


def read_metrics(folders: Folders) -> "pandas.DataFrame":
    """`run.metrics()` for several runs and sweeps, as one table.

    >>> list(read_metrics([run]).columns)
    ['run', 'games', 'seconds', 'metric', 'value']
    """
    import pandas

    tables = [run.metrics() for _, runs in run_groups(folders, with_trials=True) for run in runs]
    if not tables:
        raise InputError("This sweep has no finished run yet.")
    return pandas.concat(tables, ignore_index=True)
