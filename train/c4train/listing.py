"""`c4 runs`: what is in some folders of runs. It reads no weights, and needs none of the user's modules."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from c4agents.checkpoint import best_path, numbered, stored_games
from c4env.errors import InputError, described
from c4train.budget import Budget
from c4train.config.loading import MAX_STORED_BYTES, read_values
from c4train.sources import Folders, as_paths
from c4train.tables import Block, Report, Table, percent
from c4train.textfile import read_text
from c4train.training.locks import is_locked
from c4train.training.run import RUNS, Run, ending
from c4train.yamlfile import parse_yaml

_SIGNS = ("run.json", "metrics.jsonl")  # a folder with either is a run, though perhaps a damaged one
_DEPTH = 4
_SECTION_START = re.compile(r"\n(?=\w)")
_LEGEND = (
    "Score: the mean over an evaluation's matches, where a draw counts half.\n"
    "Errors: the share of moves that throw away a win or a draw."
)


@dataclass(frozen=True)
class RunSummary:
    run: str
    state: str  # running, stopped, finished or damaged
    learner: str | None = None
    games: int | None = None
    seconds: float | None = None
    budget: str | None = None
    score: float | None = None  # at the latest evaluation
    error_rate: float | None = None
    problem: str | None = None


@dataclass(frozen=True)
class CheckpointSummary:
    checkpoint: str  # as the option of a spec takes it
    games: int | None  # None if the file is damaged
    score: float | None  # if it was evaluated at these games
    error_rate: float | None
    megabytes: float


@dataclass(frozen=True, repr=False)
class RunList(Report):
    runs: list[RunSummary]
    checkpoints: list[CheckpointSummary] = field(default_factory=list)  # if one run was asked for

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(run) for run in self.runs]

    def blocks(self) -> list[Block]:
        if not self.runs:
            return ["There are no runs here. Start one with: c4 train sequence"]
        rows: list[list[object]] = [
            [run.run, run.state, run.learner or "-", run.budget or "-", *_amounts(run), *_results(run)]
            for run in self.runs
        ]
        blocks: list[Block] = [
            Table(["Run", "State", "Learner", "Budget", "Games", "Time", "Score", "Errors"], rows, 4)
        ]
        if self.checkpoints:
            rows = [
                [one.checkpoint, "damaged" if one.games is None else f"{one.games:,}", *_results(one), one.megabytes]
                for one in self.checkpoints
            ]
            blocks.append(Table(["Checkpoint", "Games", "Score", "Errors", "MB"], rows))
            blocks.append(f"To use one, name it as in {self.runs[0].run}:checkpoint={self.checkpoints[-1].checkpoint}")
        return [*blocks, _LEGEND, *(run.problem for run in self.runs if run.problem)]


def list_runs(folders: Folders = ()) -> RunList:
    """The runs in or below some folders, by default `runs`. Given a single run, it lists its checkpoints too."""
    paths = as_paths(folders)
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Give a run folder, or one that holds runs.")
    found = dict.fromkeys(run for path in paths or [RUNS] for run in _runs_in(path, _DEPTH))
    summaries = [_summary(path) for path in found]
    alone = len(paths) == 1 and paths[0] in found
    return RunList(summaries, _checkpoints(Run(paths[0]), summaries[0]) if alone else [])


def _runs_in(folder: Path, depth: int) -> Iterator[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return
    if any((folder / sign).exists() for sign in _SIGNS):
        yield folder
    elif depth:
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _runs_in(child, depth - 1)


def _summary(path: Path) -> RunSummary:
    try:
        return _read_summary(Run.open(path))
    except InputError as error:
        return RunSummary(str(path), "damaged", problem=str(error))
    except (OSError, KeyError, TypeError, AttributeError) as error:  # the files are read here without their schemas
        return RunSummary(str(path), "damaged", problem=f"{path} is damaged ({described(error)}).")


def _read_summary(run: Run) -> RunSummary:
    config, records = _config_values(run.config_path), run.records()
    budget, learner = Budget(config.get("games"), **config.get("stop", {})), config["learner"]
    latest = next((record for record in reversed(records) if record["type"] == "evaluation"), None)
    saved = [int(path.stem) for path in numbered(run.path)[-1:]]
    return RunSummary(
        str(run.path),
        "finished" if ending(budget, records) else "running" if is_locked(run.path) else "stopped",
        learner["kind"] + (f" ({learner['method']})" if "method" in learner else ""),
        games=max([record["games"] for record in records[-1:]] + saved, default=0),
        seconds=records[-1]["seconds"] if records else 0.0,
        budget=str(budget),
        **_figures(latest),
    )


def _config_values(path: Path) -> dict[str, Any]:
    """YAML is slow to read, and runs share most of their top-level sections, so each distinct one is parsed once."""
    try:
        sections = _SECTION_START.split(read_text(path, MAX_STORED_BYTES))
        return {key: value for text in sections for key, value in _section(text).items()}
    except (InputError, AttributeError):  # it was edited into another layout, or is damaged: the whole will tell
        return read_values(path, str(path))


@lru_cache(1024)
def _section(text: str) -> dict[str, Any]:
    return parse_yaml(text, "") or {}


def _checkpoints(run: Run, summary: RunSummary) -> list[CheckpointSummary]:
    evaluations = {} if summary.problem else {record["games"]: record for record in run.records("evaluation")}
    files = {str(int(path.stem)): path for path in numbered(run.path)} | {"best": best_path(run.path)}
    found = []
    for name, path in files.items():
        try:
            megabytes = round(path.stat().st_size / 2**20, 1)
        except FileNotFoundError:  # a live run has just pruned it
            continue
        games = stored_games(path)
        found.append(CheckpointSummary(name, games, **_figures(evaluations.get(games)), megabytes=megabytes))
    return found


def _figures(evaluation: dict[str, Any] | None) -> dict[str, Any]:
    grade = evaluation and evaluation["grade"]
    return {"score": evaluation and evaluation["score"], "error_rate": grade and grade["error_rate"]}


def _amounts(run: RunSummary) -> list[str]:
    if run.games is None or run.seconds is None:
        return ["-", "-"]
    return [f"{run.games:,}", f"{run.seconds:.0f} s" if run.seconds < 120 else f"{run.seconds / 60:.0f} min"]


def _results(row: RunSummary | CheckpointSummary) -> list[str]:
    return ["-" if share is None else percent(share) for share in (row.score, row.error_rate)]
