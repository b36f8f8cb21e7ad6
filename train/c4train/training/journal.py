"""All that a live run writes: metrics, TensorBoard events and checkpoints."""

import json
import logging
import os
import shutil
import time
from contextlib import suppress

from c4agents.checkpoint import FOLDER, Checkpoint, numbered, numbered_path
from c4agents.learner import for_play
from c4agents.storage import DamagedFileError, write_text
from c4env.errors import InputError
from c4train.config import Config
from c4train.training.events import EventLog
from c4train.training.run import Run
from c4train.training.trainer import Record, Trainer

_log = logging.getLogger("c4env")


def last_checkpoint(run: Run, budget: int) -> Checkpoint | None:
    """The newest checkpoint from which a run to `budget` games goes on as if it had never stopped."""
    for path in reversed(numbered(run.path)):
        try:
            checkpoint = Checkpoint.load(path)
        except DamagedFileError as error:
            path.replace(path.with_suffix(".damaged"))
            _log.warning("%s It is set aside, and the run goes on from the checkpoint before it.", error)
            continue
        header = checkpoint.header
        if header.games > budget:
            raise InputError(f"{run.path} has already played {header.games:,} games. Set games to at least that.")
        then = Config.read({**header.trainer.get("config", {}), "games": budget}, str(path)).essentials()
        if changed := [key for key, value in run.config.essentials().items() if then[key] != value]:
            raise InputError(
                f"{run.path / 'config.yaml'} has another {changed[0]} than the run was trained with. Undo the edit, "
                "or begin a new run with start_from."
            )
        if header.games == budget or not header.trainer.get("cut_short"):
            return checkpoint
    if any(record["games"] for record in run.records()):
        kept = shutil.copyfile(run.metrics_path, run.path / "metrics-before-restart.jsonl")
        _log.warning(
            "%s has no checkpoint to go on from, so it starts again. Its curves are kept in %s.", run.path, kept
        )
    return None


class Journal:
    """Opening it drops the records that lie past the trainer's position, which the run will now write again."""

    def __init__(self, run: Run, trainer: Trainer) -> None:
        self._run, self._trainer = run, trainer
        self._best_path = run.path / FOLDER / "best.npz"
        self._best_score = -1.0
        try:
            if self._best_path.exists():
                self._best_score = Checkpoint.load(self._best_path).header.trainer.get("score", -1.0)
        except DamagedFileError as error:
            _log.warning("%s The best of the evaluations still to come will replace it.", error)
        self._best_path.parent.mkdir(exist_ok=True)
        self._cut_short = [path for path in numbered(run.path) if int(path.stem) > trainer.progress.games]
        for leftover in run.path.rglob(".*.partial"):
            leftover.unlink()
        kept = run.records()[: trainer.progress.records]
        trainer.progress.records = len(kept)
        write_text(run.metrics_path, "".join(json.dumps(record) + "\n" for record in kept))
        self._seconds = kept[-1]["seconds"] if kept else 0.0
        self._started = time.monotonic() - self._seconds
        self._events = EventLog(run.path / "tensorboard", trainer.config, self._seconds)
        for record in kept:
            self._events.write(record)
        self._metrics = run.metrics_path.open("a", encoding="utf-8", newline="\n")
        self._saved = trainer.progress.model_copy(deep=True) if kept else None

    def write(self, record: Record) -> Record:
        """Add the timings to a record, and log it."""
        now = time.monotonic() - self._started
        if record["type"] == "training":
            record["games_per_second"] = round(record["played"] / max(now - self._seconds, 1e-6), 1)
        record["seconds"], self._seconds = round(now, 3), now
        self._metrics.write(json.dumps(record) + "\n")
        self._metrics.flush()
        self._events.write(record)
        self._trainer.progress.records += 1
        return record

    def save(self) -> None:
        """Write a checkpoint, unless nothing has happened since the last, and prune the older ones."""
        progress = self._trainer.progress
        if progress == self._saved:
            return
        os.fsync(self._metrics.fileno())
        self._trainer.checkpoint().save(numbered_path(self._run.path, progress.games))
        self._saved = progress.model_copy(deep=True)
        while self._cut_short and int(self._cut_short[0].stem) <= progress.games:
            if int((overtaken := self._cut_short.pop(0)).stem) < progress.games:
                overtaken.unlink(missing_ok=True)
        for old in numbered(self._run.path)[: -1 - self._trainer.config.checkpoints.keep]:
            old.unlink()

    def keep_if_best(self, score: float) -> None:
        if score > self._best_score:
            checkpoint = self._trainer.checkpoint(score=score)
            Checkpoint(checkpoint.header, for_play(checkpoint.state)).save(self._best_path)
            self._best_score = score

    def close(self) -> None:
        for log in (self._metrics, self._events):
            with suppress(OSError):  # each write was flushed, so only one that has already failed can be pending
                log.close()
