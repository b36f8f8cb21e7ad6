"""Runs a sweep: checks its configs, has workers train a grid of them or a search's trials, and ranks the result."""

import json
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from c4agents.stored.storage import locked, write_text
from c4env.errors import InputError, described, require_extra, whole_number
from c4env.player.agents import make_player
from c4env.player.source import Source
from c4env.player.specs import Spec
from c4env.runtime.kernel_pool import MAX_THREADS
from c4env.runtime.threads import thread_count
from c4env.user_code import code_of, user_modules
from c4train.config import ConfigSource, load_config
from c4train.run_folders.creation import check_free, create_run, default_folders
from c4train.run_folders.inputs import Inputs, copies_of, located
from c4train.run_folders.metrics import Log, logged, steps_of
from c4train.run_folders.run import Run
from c4train.sweeps.hopeless import Bar
from c4train.sweeps.plan import Job, Plan
from c4train.sweeps.ranking import NOTHING_LEARNED, Comparison, compare, searched
from c4train.sweeps.search import FINALISTS, Search
from c4train.sweeps.space import Vary
from c4train.sweeps.workers import LocalWorkers, Order, Outcome, Process, UserCode, Workers, pack, unpack
from c4train.textfile import format_yaml
from c4train.training.assembly import build_trainer
from c4train.training.traps import traps

OnSweep = Callable[[int, int, int, int], object]  # games played, games in all, runs ended, runs in all

_POLL_SECONDS = 0.1
_log = logging.getLogger("c4env")
_NOMINAL_GAMES = 100_000  # what a run with no budget of games counts for in the progress


def sweep(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    *,
    seeds: int = 3,
    vary: Vary | None = None,
    overrides: Mapping[str, Any] | None = None,
    trials: int | None = None,
    by: str | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    log: Log | None = None,
    progress: OnSweep | None = None,
) -> Comparison:
    """Train every combination of some settings on several seeds, and rank them. The same call again goes on.

    Args:
        config: As for `train`, with its `overrides`.
        vary: Values by dotted keys. In tuning they may be a range, such as "1e-4..1e-1:log".
        trials: Tune: try so many settings, and train the best again on fresh seeds, beside the config as it was.
        by: What tuning goes by: "openings", "score" or "error_rate". By default, the config's own measure.
        scheduler: The address of a Dask scheduler. Without one, `workers` runs train at once on this machine.
        threads: For each run. By default the cores are shared out so that all are busy.
        log: As for `train`. It gets a run's numbers once that has ended, with its folder's name in front.

    >>> result = sweep("sequence", seeds=2, vary={"learner.decay": [0.5, 0.9]}, overrides={"games": 500})
    >>> [standing.seeds for standing in result.ranking]
    [2, 2]
    """
    require_extra("sweep", *(["distributed"] if scheduler else []), *([] if trials is None else ["optuna"]))
    for name, value in (("workers", workers), ("threads", threads)):
        whole_number(name, 1 if value is None else value, 1, MAX_THREADS)
    if scheduler and workers:
        raise InputError("workers is for this machine. With a scheduler, start the workers yourself.")
    if trials is None and by not in (None, "score"):
        raise InputError("--by is for tuning. Add --trials N, or after a grid use `c4 compare` for its error rates.")
    search = None if trials is None else Search(config, vary or {}, overrides or {}, trials, seeds, by)
    plan = search.plan if search else Plan.of(config, seeds, vary or {}, overrides or {})
    configs = search.extremes() if search else list({job.setting: job.config for job in plan.jobs}.values())
    with ExitStack() as stack:
        copies, code = Path(stack.enter_context(tempfile.TemporaryDirectory())), UserCode.gather()
        for values in configs:
            Inputs.read(load_config(values), copies_of(config)).save(copies)
        source = _checked(configs, copies, code, on_this_machine=not scheduler)
        folder, plan = _continued(replace(plan, source=source), None if out is None else Path(out))
        needed = max([threads or 1, *(load_config(values).learner.fixed_threads() or 1 for values in configs)])
        runs = max(trials, seeds) if trials else len(_missing(plan, folder))
        workers = workers or max(1, min(thread_count() // needed, runs))
        threads = threads or (1 if scheduler else max(1, thread_count() // workers))
        crew = stack.enter_context(closing(_cluster(scheduler, needed) if scheduler else LocalWorkers(workers)))
        folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locked(folder))
        work = _Work(crew, copies, source, code, threads, folder, progress or (lambda *_: None), log)
        comparison = work.search(search, plan) if search else work.grid(plan)
        write_text(folder / "comparison.json", json.dumps(comparison.as_dict(), indent=2) + "\n")
        write_text(folder / "comparison.csv", comparison.as_csv())
    return comparison


def _cluster(scheduler: str, cores: int) -> Workers:
    from c4train.sweeps.cluster import ClusterWorkers

    return ClusterWorkers(scheduler, cores)


def _checked(configs: list[dict[str, Any]], copies: Path, code: UserCode, on_this_machine: bool) -> Source:
    """Build each config's trainer and, with parts of the user's, again as a worker would. Returns all that they use."""
    build = partial(_build_trainers, configs, copies, on_this_machine)
    source, warnings = build()
    for warning in dict.fromkeys(warnings):
        _log.warning(warning)
    if user_modules():
        with closing(Process(threads=1)) as process:
            failure = process.do(build, code, copies / "code", hear=lambda _: None)
        if failure:
            raise InputError(
                "A sweep trains each run in a new process, which knows only the parts that a module registers when it "
                "is imported, and not those of a script or a notebook. Move them into a file such as my_parts.py, and "
                f"write `import my_parts` before the sweep. A new process says: {failure}"
            )
    return replace(source, inputs={**source.inputs, **code_of(code.files)})


def _build_trainers(
    configs: list[dict[str, Any]], copies: Path, on_this_machine: bool, _: object = None
) -> tuple[Source, list[str]]:
    source, warnings = Source(), list[str]()
    for values in configs:
        config, players = load_config(values), {}
        if not on_this_machine:  # the devices that count are the workers'
            config = load_config(config, {"learner": config.learner.on_any_machine()})
            for text in config.opponents():
                if "device" in (spec := Spec.parse(text)).options:
                    players[text] = make_player(located(spec.with_options(device="cpu"), copies), config.board)
        trainer, _inputs = build_trainer(config, players=players, copies=copies)
        source = Source(code={**source.code, **trainer.source.code}, inputs={**source.inputs, **trainer.source.inputs})
        warnings += traps(trainer)
    return source, warnings


@dataclass(frozen=True)
class _Work:
    workers: Workers
    copies: Path  # of the inputs as they were at the start
    source: Source
    code: UserCode
    threads: int
    folder: Path
    progress: OnSweep
    log: Log | None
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

        self._train(todo, self._end_run, tell)
        return compare(plan, self.folder, self.failures)

    def search(self, search: Search, plan: Plan) -> Comparison:
        search.open(self.folder, plan)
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

        self._train(search.trials(), end_trial, tell, search.bar)
        search.choose_finalists()
        comparison = searched(self.grid(search.plan, trials), search)
        if comparison.search and comparison.search.best:
            remark = "" if comparison.learned else f"# {NOTHING_LEARNED}\n"
            write_text(
                self.folder / "best.yaml", remark + format_yaml(search.config_of(comparison.search.best).values())
            )
        return comparison

    def _train(
        self,
        jobs: Iterable[Job],
        on_end: Callable[[Job, bytes | None, str], object],
        on_shares: Callable[[dict[str, float], int], object],
        bar: Callable[[], Bar | None] = lambda: None,
    ) -> None:
        """It takes a job only when a worker has the cores for it, so the next may depend on those that have ended."""
        waiting, ended, out = iter(jobs), dict[str, float](), dict[Future[Outcome], Job]()
        self.workers.shares.clear()
        while True:
            while len(out) < max(1, self.workers.slots()) and (job := next(waiting, None)):
                out[self.workers.submit(Order(job.folder, self._parcel(job), self.code, self.threads, bar()))] = job
            if not out:
                return
            for future in wait(out, _POLL_SECONDS, FIRST_COMPLETED).done:
                if future.cancelled():
                    raise ConnectionError("The scheduler has gone. Run the same command again to continue the sweep.")
                job, error = out.pop(future), future.exception()
                on_end(job, *((None, described(error)) if error else future.result()))
                ended[job.folder] = 1.0
                for record in Run(self.folder / job.folder).records() if self.log else ():
                    self.log(logged(record, f"{job.folder}/"), steps_of(record))  # type: ignore[misc]
            on_shares(self.workers.shares | ended, len(ended))

    def _parcel(self, job: Job) -> bytes:
        """The run's folder before its first game. Its worker refuses it if an input isn't as the sweep found it."""
        config, source = load_config(job.config), Source(inputs=self.source.inputs)
        with tempfile.TemporaryDirectory() as scratch:
            return pack(create_run(config, Inputs.read(config, self.copies), source, Path(scratch) / "run").path)

    def _end_run(self, job: Job, parcel: bytes | None, failure: str) -> None:
        if failure or parcel is None:
            self.failures[job.folder] = failure
        else:
            unpack(parcel, self.folder / job.folder)


def _missing(plan: Plan, folder: Path) -> list[Job]:
    return [job for job in plan.jobs if not (folder / job.folder).exists()]


def _continued(plan: Plan, out: Path | None) -> tuple[Path, Plan]:
    """`out`, or else the first of runs/NAME-sweep, runs/NAME-sweep-2... that is free or holds this very sweep."""
    for folder in [out] if out else default_folders(f"{plan.name()}-sweep"):
        if not Plan.exists(folder):
            if out or not folder.exists():
                check_free(folder)
                return folder, plan
            continue
        earlier = Plan.load(folder)
        whole, changed = plan.continuing(earlier), plan.source.changed_since(earlier.inputs_in(folder))
        if whole and not changed:
            return folder, whole
        reason = f"was made before {', '.join(changed)} changed" if whole else "holds a sweep with other settings"
        if out:
            raise InputError(f"{out} {reason}. Go back to what it had, or choose another folder.")
        if whole:
            _log.warning("%s %s, so this is another sweep.", folder, reason)
    raise AssertionError("unreachable")
