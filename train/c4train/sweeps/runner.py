"""Runs a sweep: checks every combination, hands the runs to a cluster, and collects their folders."""

import json
import logging
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from c4agents.storage import write_text
from c4env.errors import InputError, require_extra, whole_number
from c4env.threads import MAX_THREADS, thread_count
from c4train.config import ConfigSource, load_config
from c4train.sweeps.comparison import Comparison, compare
from c4train.sweeps.parcels import pack, unpack
from c4train.sweeps.plan import Job, Plan
from c4train.sweeps.worker import run_job
from c4train.training.run import check_free, create_run, default_folders, locked
from c4train.training.session import build_trainer, read_inputs

OnProgress = Callable[[int, int, int, int], object]  # games played, games in all, runs ended, runs in all

_POLL_SECONDS = 0.1
_log = logging.getLogger("c4env")


def sweep(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    *,
    seeds: int = 3,
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    progress: OnProgress | None = None,
) -> Comparison:
    """Train every combination of `vary` on `seeds` seeds. The same call again does only the runs that are missing.

    Without `scheduler`, a local cluster runs `workers` runs at once. Each run gets `threads` threads. By default the
    cores are shared out so that all are busy and none is fought over.
    """
    require_extra("sweep", "distributed")
    from c4train.sweeps.cluster import connect

    for name, value in (("workers", workers), ("threads", threads)):
        whole_number(name, 1 if value is None else value, 1, MAX_THREADS)
    if scheduler and workers:
        raise InputError("workers is for the local cluster. With a scheduler, start the workers yourself.")
    plan = Plan.of(config, seeds, vary or {}, overrides or {})
    folder = _folder_for(plan, None if out is None else Path(out))
    todo = [job for job in plan.jobs if not (folder / job.folder).exists()]
    needed = threads or 1
    for job in {job.setting: job for job in todo}.values():
        checked = load_config(job.config)
        read_inputs(checked)
        build_trainer(checked)
        needed = max(needed, checked.learner.fixed_threads() or 1)
    workers = workers or max(1, min(thread_count() // needed, len(todo)))
    threads = threads or (1 if scheduler else max(1, thread_count() // workers))
    with connect(scheduler, workers) as client:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            plan.save(folder)
            failures = _collect(client, plan, todo, folder, threads, needed, progress)
            comparison = compare(plan, folder, failures)
            write_text(folder / "comparison.json", json.dumps(comparison.as_dict(), indent=2) + "\n")
            write_text(folder / "comparison.csv", comparison.as_csv())
    return comparison


def _folder_for(plan: Plan, out: Path | None) -> Path:
    """`out`, or else the first of runs/NAME-sweep, runs/NAME-sweep-2... that is free or holds this very sweep."""
    if out is not None:
        if not Plan.exists(out):
            check_free(out)
        elif not plan.extends(Plan.load(out)):
            raise InputError(f"{out} holds a sweep with other settings. Repeat its command, or choose another folder.")
        return out
    folders = default_folders(f"{plan.jobs[0].config['name']}-sweep")
    return next(f for f in folders if not f.exists() or (Plan.exists(f) and plan.extends(Plan.load(f))))


def _collect(
    client: Any, plan: Plan, todo: list[Job], folder: Path, threads: int, cores: int, progress: OnProgress | None
) -> dict[str, str]:
    """Hand out as many runs as the workers have `cores` for, and no more, which also bounds the client's memory."""
    topic, failures = f"c4-{uuid.uuid4().hex}", {}
    budgets = {job.folder: job.config["games"] for job in plan.jobs}
    played = budgets | {job.folder: 0 for job in todo}
    waiting = list(reversed(todo))
    out: dict[Any, str] = {}  # each future's folder
    client.subscribe_topic(topic, lambda event: played.update([event[1]]))
    warn_after = time.monotonic() + 5
    while waiting or out:
        if client.status != "running" or any(future.cancelled() for future in out):
            raise ConnectionError("The scheduler has gone. Run the same command again to continue the sweep.")
        slots = sum(max(1, size // cores) for size in client.nthreads().values())
        if not slots and time.monotonic() > warn_after:
            _log.warning("The scheduler has no workers. Waiting for one: start it with `dask worker ADDRESS`.")
            warn_after = float("inf")
        while waiting and len(out) < max(1, slots):
            job = waiting.pop()
            out[client.submit(run_job, _parcel(job), threads, topic, job.folder, pure=False)] = job.folder
        time.sleep(_POLL_SECONDS)
        for future in [future for future in out if future.done() and not future.cancelled()]:
            try:
                parcel, reason = future.result(timeout=5)
            except TimeoutError:  # its worker was lost with the result, and it is being done again
                continue
            except Exception as error:
                parcel, reason = None, f"{type(error).__name__}: {error}"
            name = out.pop(future)
            future.release()
            played[name] = budgets[name]
            if parcel:
                unpack(parcel, folder / name)
            else:
                failures[name] = reason
        if progress:
            progress(sum(played.values()), sum(budgets.values()), len(budgets) - len(waiting) - len(out), len(budgets))
    return failures


def _parcel(job: Job) -> bytes:
    """The run's folder before its first game, with a copy of every agent that it names."""
    config = load_config(job.config)
    with tempfile.TemporaryDirectory() as scratch:
        return pack(create_run(config, read_inputs(config), Path(scratch) / "run").path)
