"""`c4 runs`: what is in some folders of runs. It reads no weights, and needs none of the user's modules."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from c4agents.origin import DataFile, Origin
from c4agents.stored.checkpoint import FOLDER, best_path, numbered, stored_amounts, stored_games
from c4env.errors import InputError, described
from c4train.budget import Budget
from c4train.config.loading import MAX_STORED_BYTES, read_values
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.run_folders.locks import is_locked
from c4train.run_folders.metrics import steps_of
from c4train.run_folders.run import RUNS, Run, ending
from c4train.run_folders.stored_claims import ClaimedFile, read_claims
from c4train.sources import Folders, as_paths
from c4train.tables import Block, Report, Table, bullets, percent
from c4train.textfile import read_text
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
    warm_start: str | None = None  # its `start_from`
    data: list[DataFile] = field(default_factory=list)

    def origin(self) -> Origin:
        return Origin(self.warm_start, self.data)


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
    claims: list[ClaimedFile] = field(default_factory=list)  # the files that were named, or that have any

    def as_dict(self) -> dict[str, Any]:
        claims = [vars(file) | {"claims": [claim.model_dump() for claim in file.claims]} for file in self.claims]
        return asdict(self) | {"claims": claims}

    def rows(self) -> list[dict[str, Any]]:
        return [{k: v for k, v in vars(run).items() if k != "data"} | origin_cells(run.origin()) for run in self.runs]

    def blocks(self) -> list[Block]:
        claims = [
            bullets(f"{file.checkpoint} on {file.board} is proven against every defence. It:", file.claims)
            if file.claims
            else f"{file.checkpoint} stores no claim. `c4 prove --repair` makes one."
            for file in self.claims
        ]
        return [*self._run_blocks(), *claims] or ["There are no runs here. Start one with: c4 train sequence"]

    def _run_blocks(self) -> list[Block]:
        if not self.runs:
            return []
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
        origins = [block for run in self.runs for block in origin_blocks(run.origin(), run.run)]
        return [*blocks, _LEGEND, *origins, *(run.problem for run in self.runs if run.problem)]


def list_runs(folders: Folders = ()) -> RunList:
    """The runs in or below some folders, by default `runs`, and the claims of the checkpoint files there.

    Given a single run, it lists its checkpoints too. It also takes a checkpoint file.
    """
    paths = as_paths(folders)
    for path in paths:
        if not path.is_dir() and not (path.is_file() and path.suffix.lower() == ".npz"):
            raise InputError(f"{path} is not a folder. Give a run folder, one that holds runs, or a checkpoint.")
    seen = dict.fromkeys(folder for path in paths or [RUNS] for folder in _folders_in(path, _DEPTH))
    summaries = [_summary(folder) for folder in seen if _is_run(folder)]
    claims = [*(read_claims(path) for path in paths if path.is_file()), *_claimed_files(seen)]
    alone = len(paths) == 1 and paths[0] in seen and _is_run(paths[0])
    return RunList(summaries, _checkpoints(Run(paths[0]), summaries[0]) if alone else [], claims)


def _is_run(folder: Path) -> bool:
    return any((folder / sign).exists() for sign in _SIGNS)


def _folders_in(folder: Path, depth: int) -> Iterator[Path]:
    """Down to the runs."""
    if not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
        return
    yield folder
    if depth and not _is_run(folder):
        for child in sorted(folder.iterdir()):
            if not child.name.startswith("."):
                yield from _folders_in(child, depth - 1)


def _claimed_files(folders: Iterable[Path]) -> Iterator[ClaimedFile]:
    for folder in folders:
        for path in sorted([*folder.glob("*.npz"), *(folder.glob(f"{FOLDER}/[!0-9]*.npz") if _is_run(folder) else ())]):
            with suppress(InputError):  # data sets and books have the same ending
                if (file := read_claims(path)).claims:
                    yield file


def _summary(path: Path) -> RunSummary:
    try:
        return _read_summary(Run.open(path))
    except InputError as error:
        return RunSummary(str(path), "damaged", problem=str(error))
    except (OSError, KeyError, TypeError, AttributeError) as error:  # the files are read here without their schemas
        return RunSummary(str(path), "damaged", problem=f"{path} is damaged ({described(error)}).")


def _read_summary(run: Run) -> RunSummary:
    config, records = _config_values(run.config_path), run.records()
    stop, learner = config.get("stop", {}), config["learner"]
    has_data = [isinstance(stage, dict) and "data" in stage for stage in config.get("curriculum") or ["random"]]
    budget = Budget.of(config.get("games"), stop.get("minutes"), stop.get("score"), has_data)
    latest = next((record for record in reversed(records) if record["type"] == "evaluation"), None)
    saved = [int(path.stem) for path in numbered(run.path)[-1:] if not any(has_data)]
    is_live, is_over = is_locked(run.path), ending(budget, records) is not None
    problem = None if is_live else _checkpoint_problem(run, steps_of(records[-1]) if is_over else None)
    return RunSummary(
        str(run.path),
        "damaged" if problem else "finished" if is_over else "running" if is_live else "stopped",
        learner["kind"] + (f" ({learner['method']})" if "method" in learner else ""),
        games=max([record["games"] for record in records[-1:]] + saved, default=0),
        seconds=records[-1]["seconds"] if records else 0.0,
        budget=str(budget),
        problem=problem,
        warm_start=config.get("start_from"),
        data=run.data_files(),
        **_figures(latest),
    )


def _checkpoint_problem(run: Run, final_steps: int | None) -> str | None:
    """Why the run doesn't play as the agent that its results are of."""
    advice, newest = f"`c4 train --resume {run.path}` goes on from the one before.", numbered(run.path)[-1:]
    if newest and stored_games(newest[0]) is None:
        return f"The newest checkpoint, {newest[0]}, is damaged or can't be read. {advice}"
    if final_steps is not None and final_steps > max((int(path.stem) for path in newest), default=-1):
        return f"The last checkpoint of {run.path}, number {final_steps}, is missing. {advice}"
    return None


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
    evaluations = {} if summary.problem else {steps_of(record): record for record in run.records("evaluation")}
    files = {str(int(path.stem)): path for path in numbered(run.path)} | {"best": best_path(run.path)}
    found = []
    for name, path in files.items():
        try:
            megabytes = round(path.stat().st_size / 2**20, 1)
        except FileNotFoundError:  # a live run has just pruned it
            continue
        amounts = stored_amounts(path)
        games, steps = (amounts[0], sum(amounts)) if amounts else (None, -1)
        found.append(CheckpointSummary(name, games, **_figures(evaluations.get(steps)), megabytes=megabytes))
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
