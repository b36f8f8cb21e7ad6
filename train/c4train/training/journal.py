"""Writes a live run's reports: to metrics.jsonl, to TensorBoard and as checkpoints."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from c4agents.stored.checkpoint import Checkpoint, best_path, numbered, numbered_path, read_checkpoint
from c4agents.stored.storage import DamagedFileError, sync, write_text
from c4train.config.schema import CheckpointsSection
from c4train.run_folders.events import EventLog
from c4train.run_folders.run import Run
from c4train.training.reports import EvaluationReport, Record, SavePoint, TrainerReport
from c4train.training.trainer import Trainer

_log = logging.getLogger("c4env")


class Journal:
    """It starts the logs again from `history`, the records that lead up to where the trainer stands."""

    def __init__(self, run: Run, trainer: Trainer, history: Sequence[Record]) -> None:
        self._run, self._trainer, self._imports = run, trainer, run.imports()
        self._best = _Best(best_path(run.path))
        self._cut_short = [path for path in numbered(run.path) if int(path.stem) > trainer.steps]
        for leftover in run.path.rglob(".*.partial"):
            leftover.unlink()
        write_text(run.metrics_path, "".join(json.dumps(record) + "\n" for record in history))
        self._events = EventLog(run.path / "tensorboard", trainer.config, history[-1]["seconds"] if history else 0.0)
        for record in history:
            self._events.write(record)
        self._metrics = run.metrics_path.open("a", encoding="utf-8", newline="\n")
        self._records = len(history)
        self._saved = (trainer.standing(), self._records) if history else None

    def write(self, report: TrainerReport) -> list[Record]:
        """Returns the records that it has logged."""
        if isinstance(report, SavePoint):
            self.save()
        if isinstance(report, EvaluationReport) and report.score > self._best.score:
            self._best.replace(self._trainer.checkpoint(self._imports, score=report.score))
        records = report.records()
        for record in records:
            self._metrics.write(json.dumps(record) + "\n")
            self._metrics.flush()
            self._events.write(record)
            self._records += 1
        return records

    def save(self) -> None:
        """Write a checkpoint, unless nothing has happened since the last, and prune the older ones."""
        self._best.flush()
        steps, now = self._trainer.steps, (self._trainer.standing(), self._records)
        if now == self._saved:
            return
        sync(self._metrics.fileno())
        _save_unless_held(
            self._trainer.checkpoint(self._imports, records=self._records), numbered_path(self._run.path, steps)
        )
        self._saved = now
        overtaken = [path for path in self._cut_short if int(path.stem) < steps]
        self._cut_short = [path for path in self._cut_short if int(path.stem) > steps]
        prune(self._run.path, self._trainer.config.checkpoints, also=overtaken)

    def close(self) -> None:
        if self._best.unsaved:
            _log.warning("%s is open in another program, so it still holds an earlier agent.", self._best.path)
        for log in (self._metrics, self._events):
            with suppress(OSError):  # each write was flushed, so only one that has already failed can be pending
                log.close()


class _Best:
    """The agent with the highest evaluation score so far."""

    def __init__(self, path: Path) -> None:
        self.path, self.score = path, -1.0
        self.unsaved: Checkpoint | None = None
        path.parent.mkdir(exist_ok=True)
        try:
            if path.exists():
                self.score = Checkpoint.load(path).header.trainer.get("score", -1.0)
        except DamagedFileError as error:
            _log.warning("%s The best of the evaluations still to come will replace it.", error)

    def replace(self, checkpoint: Checkpoint) -> None:
        self.score = checkpoint.header.trainer["score"]
        self.unsaved = checkpoint.for_play()
        self.flush()

    def flush(self) -> None:
        waiting, self.unsaved = self.unsaved, None
        if waiting and not _save_unless_held(waiting, self.path):
            self.unsaved = waiting


def _save_unless_held(checkpoint: Checkpoint, path: Path) -> bool:
    """On Windows, a file that another process has open can't be replaced. The old one then stays."""
    try:
        checkpoint.save(path)
    except PermissionError:
        if not path.exists():
            raise
        return False
    return True


def prune(run: Path, rule: CheckpointsSection, also: Iterable[Path] = ()) -> None:
    """The latest checkpoints stay whole. Some older ones stay too, without what only training needs."""
    _delete(also)
    paths = {int(path.stem): path for path in numbered(run)}
    staying = kept(list(paths), rule.keep + 1, rule.spread)
    _delete(paths[games] for games in paths.keys() - staying)
    for path in (paths[games] for games in staying[: -rule.keep - 1]):
        with suppress(DamagedFileError):
            if "records" in read_checkpoint(path, header_only=True)[0]["trainer"]:
                whole = Checkpoint.load(path)
                trainer = {key: value for key, value in whole.header.trainer.items() if key != "records"}
                _save_unless_held(
                    replace(whole.for_play(), header=whole.header.model_copy(update={"trainer": trainer})), path
                )


def kept(games: list[int], latest: int, spread: int) -> list[int]:
    """The `latest` of the ascending `games`, and `spread` older ones: each time, drop the one that leaves least gap."""
    marks = [0, *games]
    while len(marks) - 1 > latest + spread:
        del marks[min(range(1, len(marks) - latest), key=lambda i: marks[i + 1] - marks[i - 1])]
    return marks[1:]


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(PermissionError):  # on Windows, while another process has it open; the next pruning tries again
            path.unlink(missing_ok=True)
