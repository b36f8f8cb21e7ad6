"""A sweep's task on a Dask worker. Each run gets a process of its own, just as it would alone."""

import sys
import tempfile
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from c4agents.learner import DivergedError
from c4train.run_folders.run import Run
from c4train.sweeps.hopeless import Bar
from c4train.sweeps.parcels import pack, unpack
from c4train.sweeps.process import OnShare, run_in_process
from c4train.sweeps.user_code import UserCode
from c4train.training.reports import Record
from c4train.training.session import resume

_DIVERGED = "Training diverged"


def run_job(
    parcel: bytes, code: UserCode, threads: int, topic: str, name: str, bar: Bar | None
) -> tuple[bytes | None, str]:
    """Train the run in `parcel`, until it ends or misses the `bar`. Returns its folder, and why it failed if it did.

    Of the runs that fail, only one that has diverged comes back.
    """
    from distributed import get_client, get_worker

    worker, client = get_worker(), get_client()
    key = worker.get_current_task()

    def pass_on(share: float) -> None:
        if not _is_wanted(key, worker, client):
            raise CancelledError
        worker.log_event(topic, (name, share))

    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        folder = Path(scratch).absolute() / "run"
        unpack(parcel, folder)
        failure = run_in_process(partial(_train, folder, bar), code, folder.parent, threads, pass_on)
        return None if failure and not failure.startswith(_DIVERGED) else pack(folder), failure or ""


def _is_wanted(key: str, worker: Any, client: Any) -> bool:
    """Dask can't stop a task that has started. Its scheduler forgets one whose sweep was stopped or has died."""
    from distributed import Status

    try:
        return key in client.processing([worker.address])[worker.address]
    except OSError:  # one lost call must not cost a long run, and a worker that has lost its scheduler closes
        return worker.status not in (Status.closing, Status.closed)


class _Hopeless(KeyboardInterrupt):
    """Saves and stops a run, as Ctrl-C does."""


def _train(folder: Path, bar: Bar | None, report: OnShare) -> None:
    def watch(run: Run, games: int, record: Record | None) -> None:
        if bar and record and bar.is_missed(record, run.config.budget()):
            raise _Hopeless

    try:
        with suppress(_Hopeless):
            resume(folder, watch=watch, progress=lambda games, expected: report(_share_spent(games, expected)))
    except DivergedError as error:
        sys.exit(f"{_DIVERGED}: {error.__cause__}.")


def _share_spent(games: int, expected: int | None) -> float:
    """How much of its budget a run has used, from 0 to 1. Nobody knows that of a run that goes on until a score."""
    return games / expected if expected else 0.0
