"""Finds the point from which a stored run goes on."""

import logging
import shutil

from c4agents.stored.checkpoint import Checkpoint, numbered
from c4agents.stored.storage import DamagedFileError
from c4env.errors import InputError
from c4train.config import Config
from c4train.run_folders.metrics import steps_of
from c4train.run_folders.run import Run
from c4train.training.reports import Record

_log = logging.getLogger("c4env")


def last_checkpoint(run: Run, config: Config) -> Checkpoint | None:
    """The newest checkpoint from which a run with the budget of `config` goes on as if it had never stopped."""
    for path in reversed(numbered(run.path)):
        try:
            checkpoint = Checkpoint.load(path)
        except DamagedFileError as error:
            path.replace(path.with_suffix(".damaged"))
            _log.warning("%s It is set aside, and the run goes on from the checkpoint before it.", error)
            continue
        header = checkpoint.header
        if config.games is not None and header.games > config.games:
            raise InputError(f"{run.path} has already played {header.games:,} games. Set games to at least that.")
        if changed := config.differences(Config.read({**header.trainer.get("config", {}), "games": 1}, str(path))):
            raise InputError(
                f"{run.config_path} has another {changed[0]} than the run was trained with. Undo the edit, "
                "or begin a new run with start_from."
            )
        if header.games == config.games or not header.trainer.get("cut_short"):
            return checkpoint
    if any(map(steps_of, run.records())):
        kept = shutil.copyfile(run.metrics_path, run.path / "metrics-before-restart.jsonl")
        _log.warning(
            "%s has no checkpoint to go on from, so it starts again. Its curves are kept in %s.", run.path, kept
        )
    return None


def history_of(run: Run, checkpoint: Checkpoint) -> list[Record]:
    """The records that lead up to a checkpoint. The run will write the later ones again."""
    header = checkpoint.header
    expected = header.trainer.get("records", 0)
    history = [record for record in run.records()[:expected] if record["games"] <= header.games]
    if len(history) < expected:
        _log.warning(
            "%s lacks %d of its first %d lines. The agent is whole, but its curves will have a gap, and its training "
            "time may be too short.",
            run.metrics_path,
            expected - len(history),
            expected,
        )
    return history
