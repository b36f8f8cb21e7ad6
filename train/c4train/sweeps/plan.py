"""What a sweep consists of: every combination of the varied settings, on each seed, or a search's trials."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from c4agents.stored.storage import write_text
from c4env.errors import InputError, whole_number
from c4train.config import Config, ConfigSource, load_config
from c4train.run_folders.run import Run, read_marker
from c4train.sweeps.space import MAX_RUNS, Vary, as_typed, check_vary

FORMAT, VERSION = "c4env sweep", 3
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
        marker = read_marker(folder / _FILE, FORMAT, VERSION, "a sweep's folder")
        try:
            trials = [Trial(**trial) for trial in marker.get("trials", ())]
            return cls([Job(**job) for job in marker["jobs"]], marker.get("search"), trials)
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / _FILE} is damaged. Start the sweep in another folder.") from error

    def save(self, folder: Path) -> None:
        write_text(folder / _FILE, json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}, indent=1) + "\n")

    def extends(self, other: "Plan") -> bool:
        """Whether it has all of the other's runs, as the same sweep does, or the same with more seeds."""
        if self.search or other.search:
            return self.search == other.search
        mine = {job.folder: job.config for job in self.jobs}
        return all(
            job.folder in mine and Config.read(mine[job.folder], _FILE) == Config.read(job.config, _FILE)
            for job in other.jobs
        )

    def name(self) -> str:
        return (self.search["config"] if self.search else self.jobs[0].config)["name"]

    def runs_by_setting(self, folder: Path) -> dict[str, list[Run]]:
        """The runs that are in `folder` so far."""
        runs: dict[str, list[Run]] = {job.setting: [] for job in self.jobs}
        for job in self.jobs:
            if (folder / job.folder).exists():
                runs[job.setting].append(Run.open(folder / job.folder))
        return runs
