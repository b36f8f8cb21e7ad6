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
from c4env.errors import InputError, described, require_extra, whole_number
from c4env.runtime.kernel_pool import MAX_THREADS
from c4env.runtime.threads import thread_count
from c4train.config import ConfigSource, load_config
from c4train.run_folders.creation import check_free, create_run, default_folders
from c4train.run_folders.locks import locked
from c4train.run_folders.run import Run
from c4train.sweeps.checks import check_configs
from c4train.sweeps.comparison import Comparison, compare
from c4train.sweeps.parcels import pack, unpack
from c4train.sweeps.plan import Job, Plan
from c4train.sweeps.user_code import UserCode
from c4train.sweeps.worker import run_job
from c4train.training.assembly import run_of
from c4train.training.materials import read_materials

OnSweep = Callable[[int, int, int, int], object]  # games played, games in all, runs ended, runs in all

_POLL_SECONDS = 0.1
_NOMINAL_GAMES = 100_000  # what a run with no budget of games counts for in the progress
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
    progress: OnSweep | None = None,
) -> Comparison:
    """Train every combination of `vary` on `seeds` seeds. The same call again does only the runs that are missing.

    Without `scheduler`, a local cluster runs `workers` runs at once. Each run gets `threads` threads. By default the
    cores are shared out so that all are busy and none is fought over. The workers import the modules in which this
    process has registered players, learners or networks.
    """
    require_extra("sweep", "distributed")
    from c4train.sweeps.cluster import connect

    for name, value in (("workers", workers), ("threads", threads)):
        whole_number(name, 1 if value is None else value, 1, MAX_THREADS)
    if scheduler and workers:
        raise InputError("workers is for the local cluster. With a scheduler, start the workers yourself.")
    plan, origin = Plan.of(config, seeds, vary or {}, overrides or {}), run_of(config)
    folder = _folder_for(plan, None if out is None else Path(out))
    todo = [job for job in plan.jobs if not (folder / job.folder).exists()]
    configs, code = list({job.setting: job.config for job in todo}.values()), UserCode.gather()
    check_configs(configs, origin, code, on_this_machine=not scheduler)
    needed = max([threads or 1, *(load_config(values).learner.fixed_threads() or 1 for values in configs)])
    workers = workers or max(1, min(thread_count() // needed, len(todo)))
    threads = threads or (1 if scheduler else max(1, thread_count() // workers))
    with connect(scheduler, workers) as client:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            plan.save(folder)
            failures = _collect(client, plan, todo, origin, code, folder, threads, needed, progress)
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
    client: Any,
    plan: Plan,
    todo: list[Job],
    origin: Run | None,
    code: UserCode,
    folder: Path,
    threads: int,
    cores: int,
    progress: OnSweep | None,
) -> dict[str, str]:
    """Hand out as many runs as the workers have `cores` for, and no more, which also bounds the client's memory."""
    topic, failures = f"c4-{uuid.uuid4().hex}", {}
    shares = {job.folder: 0.0 for job in todo}  # of their budgets, as the workers report them
    ended = {job.folder for job in plan.jobs} - set(shares)
    waiting = list(reversed(todo))
    out: dict[Any, str] = {}  # each future's folder
    client.subscribe_topic(topic, lambda event: shares.update([event[1]]))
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
            parcel = _parcel(job, origin)
            out[client.submit(run_job, parcel, code, threads, topic, job.folder, pure=False)] = job.folder
        if future := next((future for future in out if future.done() and not future.cancelled()), None):
            name = out.pop(future)
            if failure := _fetch(future, folder / name):
                failures[name] = failure
            ended.add(name)
        else:
            time.sleep(_POLL_SECONDS)
        if progress:
            progress(*_games(plan, shares | dict.fromkeys(ended, 1.0)), len(ended), len(plan.jobs))
    return failures


def _fetch(future: Any, folder: Path) -> str | None:
    """Download a run into `folder`, or return why it failed. No time limit would suit every link and every run."""
    try:
        parcel, failure = future.result()
    except Exception as error:
        parcel, failure = None, described(error)
    future.release()
    if parcel is None:
        return failure
    unpack(parcel, folder)
    return None


def _games(plan: Plan, shares: Mapping[str, float]) -> tuple[int, int]:
    """The sweep's progress in games: those played, and all. A run that has ended counts in full."""
    budgets = {job.folder: job.config["games"] or _NOMINAL_GAMES for job in plan.jobs}
    return sum(round(shares[name] * budget) for name, budget in budgets.items()), sum(budgets.values())


def _parcel(job: Job, origin: Run | None) -> bytes:
    """The run's folder before its first game, with a copy of every agent that it names."""
    config = load_config(job.config)
    with tempfile.TemporaryDirectory() as scratch:
        return pack(create_run(config, read_materials(config, origin).inputs, Path(scratch) / "run").path)
