"""What a sweep consists of: every combination of the varied settings, on each seed, or a search's trials."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from c4agents.stored.migrations import VERSION, upgraded_config
from c4agents.stored.storage import read_marker, write_marker
from c4env.errors import InputError, whole_number
from c4env.player.source import Source
from c4train.config import Config, ConfigSource, load_config
from c4train.config.overrides import flattened
from c4train.run_folders.inputs import Inputs
from c4train.run_folders.run import Run
from c4train.sweeps.space import MAX_RUNS, Vary, as_typed, check_vary
from c4train.tables import plain

_FILE = "sweep.json"


@dataclass(frozen=True)
class Job:
    folder: str  # within the sweep's
    setting: str  # such as "learner.decay=0.5"; empty if nothing is varied
    config: dict[str, Any]

    def varied(self) -> dict[str, str]:
        """The inverse of `setting_text`."""
        _, *parts = re.split(r"(?:^|, )([\w.-]+)=", self.setting)
        return dict(zip(parts[::2], parts[1::2], strict=True))


def setting_text(changes: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={as_typed(value)}" for key, value in changes.items())


@dataclass(frozen=True)
class Trial(Job):
    """One try of a search."""

    changes: dict[str, Any]
    failure: str | None = None  # why these settings can't be trained, as when they diverge


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]  # those of a search are the runs that confirm its result
    search: dict[str, Any] | None = None  # its `config`, `space` and `by`, which never change
    trials: list[Trial] = field(default_factory=list)
    source: Source = field(default_factory=Source)  # the code and the inputs of all its runs
    began: int = VERSION  # the format of its first release, whose defaults it keeps

    @classmethod
    def of(cls, source: ConfigSource, seeds: int, vary: Vary, overrides: Mapping[str, Any]) -> "Plan":
        check_vary(vary, may_have_ranges=False)
        size = whole_number("seeds", seeds, 1, MAX_RUNS) * math.prod(map(len, vary.values()))
        if size > MAX_RUNS:
            raise InputError(
                f"This sweep would have {size:,} runs, and the limit is {MAX_RUNS:,}. Vary less, or use fewer seeds."
            )
        jobs = []
        for number, values in enumerate(product(*vary.values()), start=1):
            changes = dict(zip(vary, values, strict=True))
            config = load_config(source, {**overrides, **changes})
            short = "_".join(f"{key.rpartition('.')[2]}={as_typed(value)}" for key, value in changes.items())
            prefix = f"{number:02d}_{re.sub(r'[^A-Za-z0-9=._]+', '-', short)[:60]}_" if changes else ""
            for seed in range(config.seed, config.seed + seeds):
                jobs.append(
                    Job(f"{prefix}seed{seed}", setting_text(changes), load_config(config, {"seed": seed}).values())
                )
        return cls(jobs)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _FILE).exists()

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        marker = read_marker(folder / _FILE, "sweep")

        def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
            return stored | {"config": stored["config"] and upgraded_config(stored["config"], marker["version"])}

        try:
            return cls(
                jobs=[Job(**upgraded(job)) for job in marker["jobs"]],
                search=marker.get("search") and upgraded(marker["search"]),
                trials=[Trial(**upgraded(trial)) for trial in marker.get("trials", ())],
                source=Source.from_stored(marker.get("source", {})),
                began=marker.get("began", marker["version"]),
            )
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / _FILE} is damaged. Start the sweep in another folder.") from error

    def save(self, folder: Path) -> None:
        write_marker(folder / _FILE, "sweep", plain(self) | {"source": self.source.stored()})

    def continuing(self, earlier: "Plan") -> "Plan | None":
        """The plan that goes on from the `earlier` one, if that is the same sweep or the same with fewer seeds."""
        same = partial(_means_the_same, has_earlier_defaults=earlier.began < VERSION)
        if self.search or earlier.search:
            mine, its = self.search or {}, earlier.search or {}
            by = (
                "score" if earlier.began < VERSION and mine.get("by") == "openings" != its.get("by") else mine.get("by")
            )
            is_same = (mine.get("space"), by) == (its.get("space"), its.get("by")) and same(
                mine["config"], its["config"]
            )
            return replace(earlier, source=self.source) if is_same else None
        configs = {job.folder: job.config for job in self.jobs}
        if not all(job.folder in configs and same(configs[job.folder], job.config) for job in earlier.jobs):
            return None
        kept = {job.setting: job.config for job in earlier.jobs}
        jobs = [replace(j, config=kept.get(j.setting, j.config) | {"seed": j.config["seed"]}) for j in self.jobs]
        return replace(self, jobs=jobs, began=earlier.began)

    def inputs_in(self, folder: Path) -> Source:
        """Its source. A plan from before those were kept has only its runs' copies to show for it."""
        inputs: dict[str, str] = {}
        for job in [*self.jobs, *self.trials] if self.began < VERSION else ():
            if (folder / job.folder).exists():
                inputs |= Inputs.read(load_config(job.config), folder / job.folder).fingerprints
        return replace(self.source, inputs=inputs | dict(self.source.inputs))

    def name(self) -> str:
        return (self.search["config"] if self.search else self.jobs[0].config)["name"]

    def runs_by_setting(self, folder: Path) -> dict[str, list[Run]]:
        """The runs that are in `folder` so far."""
        runs: dict[str, list[Run]] = {job.setting: [] for job in self.jobs}
        for job in self.jobs:
            if (folder / job.folder).exists():
                runs[job.setting].append(Run.open(folder / job.folder))
        return runs


def _means_the_same(now: dict[str, Any], stored: dict[str, Any], has_earlier_defaults: bool) -> bool:
    """For two configs. Where one has today's default, the stored one may have the default of its own release."""
    new, old = (dict(flattened(Config.read(values, _FILE).values())) for values in (now, stored))
    if not has_earlier_defaults:
        return new == old
    learner = {key: value for key, value in now["learner"].items() if key in ("kind", "method")}
    bare = {"games": 1, "board": now["board"], "learner": learner}
    today, then = (dict(flattened(Config.read(upgraded_config(bare, v), _FILE).values())) for v in (VERSION, 1))
    pairs = {key: (new.get(key), old.get(key)) for key in new | old}
    return all(pair[0] == pair[1] or pair == (today.get(key), then.get(key)) for key, pair in pairs.items())
