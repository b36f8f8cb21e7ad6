"""`c4 runs`: what is in some folders of runs. It reads no weights, and needs none of the user's modules."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from c4agents.stored.checkpoint import FOLDER, best_path, numbered, read_checkpoint, stored_amounts
from c4agents.stored.claims import Claim
from c4agents.stored.storage import DamagedFileError, is_locked
from c4env.errors import InputError, described
from c4env.player.source import Source
from c4env.user_code import code_on_disk
from c4train.budget import Budget
from c4train.run_folders.metrics import grade_of, steps_of
from c4train.run_folders.run import RUNS, Run, ending
from c4train.sources import Folders, as_paths
from c4train.tables import Block, Report, Table, bullets, paragraph, percent, plain

_SIGNS = ("run.json", "metrics.jsonl")  # a folder with either is a run, though perhaps a damaged one
_DEPTH = 4
_LEGEND = (
    "Score: in the latest evaluation's matches, where a draw counts half.\n"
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
    origin: Source = field(default_factory=Source)


@dataclass(frozen=True)
class CheckpointSummary:
    checkpoint: str  # as the option of a spec takes it
    games: int | None  # None if the file is damaged
    score: float | None  # if it was evaluated at these games
    error_rate: float | None
    megabytes: float


@dataclass(frozen=True)
class ClaimedFile:
    checkpoint: str
    board: str
    claims: list[Claim]  # those that still hold
    changed: list[str]  # the user's source files that are missing or have changed, which has ended the others

    def __str__(self) -> str:
        if self.claims:
            return bullets(f"{self.checkpoint} on {self.board} is proven against every defence. It:", self.claims)
        if self.changed:
            return paragraph(
                f"{self.checkpoint} has no claim that still holds: {', '.join(self.changed)} is not found here as it "
                "was in the proof. `c4 prove --repair` makes a new one."
            )
        return f"{self.checkpoint} stores no claim. `c4 prove --repair` makes one."


@dataclass(frozen=True, repr=False)
class RunList(Report):
    runs: list[RunSummary]
    checkpoints: list[CheckpointSummary] = field(default_factory=list)  # if one run was asked for
    claims: list[ClaimedFile] = field(default_factory=list)  # the files that were named, or that have any

    has_error_rates = True

    def as_dict(self) -> dict[str, Any]:
        return plain(self) | {"runs": [run | run["origin"] for run in plain(self.runs)]}

    def rows(self) -> list[dict[str, Any]]:
        return list(map(vars, self.runs))

    def blocks(self) -> list[Block]:
        claims = map(str, self.claims)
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
        return [*blocks, _LEGEND, *(run.problem for run in self.runs if run.problem)]


def list_runs(folders: Folders = ()) -> RunList:
    """The runs in or below some folders, by default `runs`, and the claims of the checkpoint files there.

    Given a single run, it lists its checkpoints too. It also takes a checkpoint file.

    >>> list_runs(run).runs[0].state
    'finished'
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
                if (file := read_claims(path)).claims or file.changed:
                    yield file


def _summary(path: Path) -> RunSummary:
    try:
        return _read_summary(Run.open(path))
    except InputError as error:
        return RunSummary(str(path), "damaged", problem=str(error))
    except (OSError, KeyError, TypeError, AttributeError) as error:  # the files are read here without their schemas
        return RunSummary(str(path), "damaged", problem=f"{path} is damaged ({described(error)}).")


def _read_summary(run: Run) -> RunSummary:
    config, records = run.values(), run.records()
    budget, learner, origin = Budget.of(config), config["learner"], run.origin()
    latest = next((record for record in reversed(records) if record["type"] == "evaluation"), None)
    saved = [int(path.stem) for path in numbered(run.path)[-1:] if not origin.data]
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
        origin=origin,
        **_figures(latest),
    )


def _checkpoint_problem(run: Run, final_steps: int | None) -> str | None:
    """Why the run doesn't play as the agent that its results are of."""
    advice, newest = f"`c4 train --resume {run.path}` goes on from the one before.", numbered(run.path)[-1:]
    if newest and stored_amounts(newest[0]) is None:
        return f"The newest checkpoint, {newest[0]}, is damaged or can't be read. {advice}"
    if final_steps is not None and final_steps > max((int(path.stem) for path in newest), default=-1):
        return f"The last checkpoint of {run.path}, number {final_steps}, is missing. {advice}"
    return None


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
    grade = evaluation and grade_of(evaluation)
    return {"score": evaluation and evaluation["score"], "error_rate": grade and grade["error_rate"]}


def _amounts(run: RunSummary) -> list[str]:
    if run.games is None or run.seconds is None:
        return ["-", "-"]
    return [f"{run.games:,}", f"{run.seconds:.0f} s" if run.seconds < 120 else f"{run.seconds / 60:.0f} min"]


def _results(row: RunSummary | CheckpointSummary) -> list[str]:
    return [percent(row.score), percent(row.error_rate)]


def read_claims(path: Path) -> ClaimedFile:
    header = read_checkpoint(path, header_only=True)[0]
    if not isinstance(stored := header.get("claims", []), list):
        raise DamagedFileError(f"{path} is damaged: its claims are not a list.")
    claims = [Claim.read(claim, str(path)) for claim in stored]
    now = code_on_disk(name for claim in claims for name in claim.code)
    changed = sorted({name for claim in claims for name, then in claim.code.items() if now.get(name) != then})
    held = [claim for claim in claims if claim.code.keys().isdisjoint(changed)]
    return ClaimedFile(str(path), str(header.get("board")), held, changed)
