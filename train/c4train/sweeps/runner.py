"""Runs a sweep: checks its configs, has a cluster train a grid of them or a search's trials, and ranks the result."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from c4agents.stored.storage import write_text
from c4env.errors import InputError, require_extra, whole_number
from c4env.runtime.kernel_pool import MAX_THREADS
from c4env.runtime.threads import thread_count
from c4train.config import ConfigSource, load_config
from c4train.run_folders.creation import check_free, default_folders
from c4train.run_folders.locks import locked
from c4train.sweeps.checks import check_configs
from c4train.sweeps.comparison import Comparison, compare, searched
from c4train.sweeps.dispatch import Dispatcher
from c4train.sweeps.parcels import unpack
from c4train.sweeps.plan import Job, Plan
from c4train.sweeps.search import FINALISTS, Search
from c4train.sweeps.space import Vary
from c4train.sweeps.user_code import UserCode
from c4train.training.assembly import run_of
from c4train.yamlfile import format_yaml

OnSweep = Callable[[int, int, int, int], object]  # games played, games in all, runs ended, runs in all

_NOMINAL_GAMES = 100_000  # what a run with no budget of games counts for in the progress


def sweep(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    *,
    seeds: int = 3,
    vary: Vary | None = None,
    overrides: Mapping[str, Any] | None = None,
    trials: int | None = None,
    by: str = "score",
    scheduler: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    progress: OnSweep | None = None,
) -> Comparison:
    """Train every combination of `vary` on `seeds` seeds. The same call again does only the runs that are missing.

    With `trials` it is a search, and `vary` may have ranges such as "1e-4..1e-1:log". That many settings are tried, and
    the best `by` "score", "openings" or "error_rate" are trained again on `seeds` fresh seeds, beside the config as it
    was.

    Without `scheduler`, a local cluster runs `workers` runs at once. Each run gets `threads` threads. By default the
    cores are shared out so that all are busy and none is fought over. The workers import the modules in which this
    process has registered players, learners or networks.
    """
    require_extra("sweep", "distributed", *["optuna"] * (trials is not None))
    from c4train.sweeps.cluster import connect

    for name, value in (("workers", workers), ("threads", threads)):
        whole_number(name, 1 if value is None else value, 1, MAX_THREADS)
    if scheduler and workers:
        raise InputError("workers is for the local cluster. With a scheduler, start the workers yourself.")
    if trials is None and by != "score":
        raise InputError("--by is for a search. Add --trials N, or after a grid use `c4 compare` for its error rates.")
    search = None if trials is None else Search(config, vary or {}, overrides or {}, trials, seeds, by)
    plan, origin = search.plan if search else Plan.of(config, seeds, vary or {}, overrides or {}), run_of(config)
    folder = _folder_for(plan, None if out is None else Path(out))
    todo = _missing(plan, folder)
    configs = search.extremes() if search else list({job.setting: job.config for job in todo}.values())
    code = UserCode.gather()
    check_configs(configs, origin, code, on_this_machine=not scheduler)
    needed = max([threads or 1, *(load_config(values).learner.fixed_threads() or 1 for values in configs)])
    workers = workers or max(1, min(thread_count() // needed, max(trials, seeds) if trials else len(todo)))
    threads = threads or (1 if scheduler else max(1, thread_count() // workers))
    with connect(scheduler, workers) as client:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            work = _Work(Dispatcher(client, origin, code, threads, needed), folder, progress or (lambda *_: None))
            comparison = work.search(search) if search else work.grid(plan)
            write_text(folder / "comparison.json", json.dumps(comparison.as_dict(), indent=2) + "\n")
            write_text(folder / "comparison.csv", comparison.as_csv())
    return comparison


@dataclass(frozen=True)
class _Work:
    dispatcher: Dispatcher
    folder: Path
    progress: OnSweep
    failures: dict[str, str] = field(default_factory=dict)  # of runs that the same command will try again

    def grid(self, plan: Plan, earlier_runs: int = 0) -> Comparison:
        plan.save(self.folder)
        todo = _missing(plan, self.folder)
        budgets = {job.folder: job.config["games"] or _NOMINAL_GAMES for job in plan.jobs}
        total = sum(budgets.values()) + earlier_runs * budgets[plan.jobs[0].folder]
        runs = earlier_runs + len(plan.jobs)

        def tell(shares: dict[str, float], ended: int) -> None:
            left = sum(budgets[job.folder] - round(shares.get(job.folder, 0) * budgets[job.folder]) for job in todo)
            self.progress(total - left, total, runs - len(todo) + ended, runs)

        self.dispatcher.train(todo, self._end_run, tell)
        return compare(plan, self.folder, self.failures)

    def search(self, search: Search) -> Comparison:
        search.open(self.folder)
        games, again = search.config.games or _NOMINAL_GAMES, (FINALISTS + 1) * search.seeds
        trials = max(search.wanted, len(search.plan.trials))
        before = trials - search.trials_left()

        def tell(shares: dict[str, float], ended: int) -> None:
            runs = trials + again
            self.progress(round((before + sum(shares.values())) * games), runs * games, before + ended, runs)

        def end_trial(job: Job, parcel: bytes | None, failure: str) -> None:
            if parcel is None:
                self.failures[job.folder] = failure
            else:
                search.end_trial(job, parcel, failure)

        self.dispatcher.train(search.trials(), end_trial, tell, search.bar)
        search.choose_finalists()
        comparison = searched(self.grid(search.plan, trials), search)
        if comparison.search and comparison.search.best:
            write_text(self.folder / "best.yaml", format_yaml(search.config_of(comparison.search.best).values()))
        return comparison

    def _end_run(self, job: Job, parcel: bytes | None, failure: str) -> None:
        if failure or parcel is None:
            self.failures[job.folder] = failure
        else:
            unpack(parcel, self.folder / job.folder)


def _missing(plan: Plan, folder: Path) -> list[Job]:
    return [job for job in plan.jobs if not (folder / job.folder).exists()]


def _folder_for(plan: Plan, out: Path | None) -> Path:
    """`out`, or else the first of runs/NAME-sweep, runs/NAME-sweep-2... that is free or holds this very sweep."""
    if out is not None:
        if not Plan.exists(out):
            check_free(out)
        elif not plan.extends(Plan.load(out)):
            raise InputError(f"{out} holds a sweep with other settings. Repeat its command, or choose another folder.")
        return out
    folders = default_folders(f"{plan.name()}-sweep")
    return next(f for f in folders if not f.exists() or (Plan.exists(f) and plan.extends(Plan.load(f))))
