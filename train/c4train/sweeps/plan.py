"""What a sweep consists of: every combination of the varied settings, on each seed."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from c4agents.settings import plain_key
from c4agents.storage import write_text
from c4env.errors import InputError, shown, whole_number
from c4train.config import Config, ConfigSource, load_config
from c4train.config.overrides import parse_value
from c4train.run_folders.run import Run, read_marker
from c4train.yamlfile import parse_yaml

FORMAT, VERSION = "c4env sweep", 3
MAX_RUNS = 1000
_FILE = "sweep.json"


@dataclass(frozen=True)
class Job:
    folder: str  # within the sweep's
    setting: str  # such as "learner.decay=0.5"; empty if nothing is varied
    config: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]

    @classmethod
    def of(
        cls, source: ConfigSource, seeds: int, vary: Mapping[str, Sequence[Any]], overrides: Mapping[str, Any]
    ) -> "Plan":
        for key, values in vary.items():
            if plain_key(key) == "seed":
                raise InputError("The seed is not a setting to vary. Use --seeds N, which counts up from the config's.")
            if not isinstance(values, list | tuple) or not values or len(set(map(_text, values))) < len(values):
                raise InputError(f"To vary {shown(key)}, give a list of different values, not {shown(values)}.")
        size = whole_number("seeds", seeds, 1, MAX_RUNS) * math.prod(map(len, vary.values()))
        if size > MAX_RUNS:
            raise InputError(
                f"This sweep would have {size:,} runs, and the limit is {MAX_RUNS:,}. Vary less, or use fewer seeds."
            )
        jobs = []
        for number, values in enumerate(product(*vary.values()), start=1):
            changes = dict(zip(vary, values, strict=True))
            config = load_config(source, {**overrides, **changes})
            setting = ", ".join(f"{key}={_text(value)}" for key, value in changes.items())
            short = "_".join(f"{key.rpartition('.')[2]}={_text(value)}" for key, value in changes.items())
            prefix = f"{number:02d}_{re.sub(r'[^A-Za-z0-9=._]+', '-', short)[:60]}_" if changes else ""
            for seed in range(config.seed, config.seed + seeds):
                jobs.append(Job(f"{prefix}seed{seed}", setting, load_config(config, {"seed": seed}).values()))
        return cls(jobs)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _FILE).exists()

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        marker = read_marker(folder / _FILE, FORMAT, VERSION, "a sweep's folder")
        try:
            return cls([Job(**job) for job in marker["jobs"]])
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / _FILE} is damaged. Start the sweep in another folder.") from error

    def save(self, folder: Path) -> None:
        write_text(folder / _FILE, json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}, indent=1) + "\n")

    def extends(self, other: "Plan") -> bool:
        """Whether it has all of the other's runs, as the same sweep does, or the same with more seeds."""
        mine = {job.folder: job.config for job in self.jobs}
        return all(
            job.folder in mine and Config.read(mine[job.folder], _FILE) == Config.read(job.config, _FILE)
            for job in other.jobs
        )

    def runs_by_setting(self, folder: Path) -> dict[str, list[Run]]:
        """The runs that are in `folder` so far."""
        runs: dict[str, list[Run]] = {job.setting: [] for job in self.jobs}
        for job in self.jobs:
            if (folder / job.folder).exists():
                runs[job.setting].append(Run.open(folder / job.folder))
        return runs


def parse_vary(items: Iterable[str]) -> dict[str, list[Any]]:
    """`KEY=A,B,C` or `KEY=[YAML, list]` texts from the command line."""
    vary = {}
    for item in items:
        key, _, text = (part.strip() for part in item.partition("="))
        if not key or not text.strip(",") or plain_key(key) in vary:
            raise InputError(
                f"Can't vary {shown(item)}. Write KEY=A,B,C, such as learner.decay=0.5,0.9, once for each key."
            )
        if text.count(",") > MAX_RUNS:
            raise InputError(f"{shown(key)} has more values than a sweep's limit of {MAX_RUNS:,} runs.")
        values = (
            parse_yaml(text, f"The values of {key}")
            if text.startswith("[")
            else [parse_value(key, part) for part in text.split(",") if part.strip()]
        )
        vary[plain_key(key)] = values
    return vary


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
