"""A sweep with `trials`: which settings to try next, and which to train again on fresh seeds."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from c4agents.settings import plain_key
from c4agents.stored.migrations import VERSION
from c4env.errors import InputError, one_of, whole_number
from c4env.game.board import Board
from c4env.runtime.kernels import Array
from c4train.config import Config, ConfigSource, load_config
from c4train.config.loading import find_config
from c4train.run_folders.run import Run
from c4train.sweeps import validation
from c4train.sweeps.hopeless import Bar, curve
from c4train.sweeps.plan import Job, Plan, Trial, setting_text
from c4train.sweeps.space import MAX_RUNS, Range, Vary, check_vary
from c4train.sweeps.workers import unpack

FINALISTS = 3
UNCHANGED = "the config as it was"
_EVALUATIONS = 4  # at least, in a trial with a budget of games, so that it can be stopped early
_GUIDED_DRAWS, _DRAWS = 20, 500  # in which to find settings that haven't been tried
_FIXED = ("board", "evaluation")  # the yardstick


class Search:
    def __init__(
        self, source: ConfigSource, vary: Vary, overrides: Mapping[str, Any], trials: int, seeds: int, by: str | None
    ) -> None:
        self.wanted, self.seeds = whole_number("trials", trials, 1, MAX_RUNS), whole_number("seeds", seeds, 1, 100)
        self.config = load_config(source, overrides)
        is_from_openings = self.config.evaluation.score_from == "openings" and self.config.evaluation.opening_plies
        by = by or ("openings" if is_from_openings else "score")
        self.by = one_of("by", str(by).replace("-", "_"), ("score", "openings", "error_rate"))
        self._source, self._overrides = source, overrides
        if isinstance(source, str | os.PathLike):  # the file may be edited while the search goes on
            self._source = find_config(os.fspath(source))
        check_vary(vary, may_have_ranges=True)
        if not vary:
            raise InputError("Tuning needs settings to try, such as --vary learner.learning_rate=1e-4..1e-1:log.")
        if fixed := [key for key in vary if plain_key(key).partition(".")[0] in _FIXED]:
            raise InputError(f"Tuning can't vary {fixed[0]}: it would find the easiest test, not the best agent.")
        self.space: dict[str, Range | list[Any]] = {
            key: Range.of(key, values, partial(self._with_one, key)) if isinstance(values, str) else _plain(values)
            for key, values in vary.items()
        }
        if self.by == "openings" and not self.config.evaluation.opening_plies:
            raise InputError("--by openings needs games from random openings. Set evaluation.opening_plies above 0.")
        if self.by == "error_rate":
            validation.check_validation(self.config)
        stored = {key: asdict(each) if isinstance(each, Range) else each for key, each in self.space.items()}
        self.plan = Plan([], {"config": self.config.values(), "space": stored, "by": self.by})
        self._ended: set[str] = set()  # by their folders: the trials that finished, were stopped or failed
        self._curves: dict[str, Array] = {}  # ... and those that finished
        self._measuring: dict[str, Any] = {}  # the changes by which all runs are graded alike

    def extremes(self) -> list[dict[str, Any]]:
        """Configs to check: the one given, and that with each listed value and each end of a range."""
        ends = {key: (each.low, each.high) if isinstance(each, Range) else each for key, each in self.space.items()}
        changed = [self._with_one(key, value) for key, values in ends.items() for value in values]
        return [config.values() for config in (self.config, *changed)]

    def open(self, folder: Path, plan: Plan) -> None:
        """Go on from what the folder holds, with the settings that it began with."""
        assert plan.search
        self._folder, self.plan, self.by = folder, plan, plan.search["by"]
        if plan.began < VERSION:
            self._source, self._overrides = plan.search["config"], {}
        self.plan.save(folder)
        if self.by == "error_rate" and not isinstance(self.config.evaluation.grade, str):
            validation.write_validation(Board.parse(self.config.board), folder / validation.FILE)
            self._measuring = {"evaluation.grade": str(folder / validation.FILE)}
        for trial in self.plan.trials:
            if trial.failure or (folder / trial.folder).exists():
                self._note(trial)

    def trials_left(self) -> int:
        return max(self.wanted, len(self.plan.trials)) - len(self._ended)

    def trials(self) -> Iterator[Job]:
        """Those that were cut off, and then new ones."""
        yield from [self._trial(t.folder, t.changes) for t in self.plan.trials if t.folder not in self._ended]
        while len(self.plan.trials) < self.wanted and (changes := self._new_changes()):
            trial = self._trial(f"trial-{len(self.plan.trials) + 1:03d}", changes)
            self._save(trials=[*self.plan.trials, trial])
            if trial.failure:
                self._note(trial)
            else:
                yield trial

    def end_trial(self, job: Job, parcel: bytes, failure: str) -> None:
        trials = [replace(t, failure=failure or None) if t.folder == job.folder else t for t in self.plan.trials]
        self._save(trials=trials)
        unpack(parcel, self._folder / job.folder)
        self._note(next(trial for trial in trials if trial.folder == job.folder))

    def bar(self) -> Bar | None:
        return Bar.of(list(self._curves.values()), self.by)

    def counts(self) -> dict[str, int]:
        finished = len(self._curves)
        failed = sum(trial.failure is not None for trial in self.plan.trials)
        return {"finished": finished, "stopped": len(self._ended) - finished - failed, "failed": failed}

    def choose_finalists(self) -> None:
        """Their runs, and those of the config as it was, become the plan's jobs. No trial has had their seeds."""
        merits = self._merits()
        best = sorted((t for t in self.plan.trials if t.folder in merits), key=lambda trial: -merits[trial.folder])
        entrants = [("unchanged", UNCHANGED, {}), *((t.folder, t.setting, t.changes) for t in best[:FINALISTS])]
        seeds = range(self.config.seed + 1, self.config.seed + 1 + self.seeds)
        jobs = [
            Job(f"again_{name}_seed{seed}", setting, self._with(changes | self._measuring | {"seed": seed}).values())
            for name, setting, changes in entrants
            for seed in seeds
        ]
        self._save(jobs=jobs)

    def config_of(self, setting: str) -> Config:
        return self._with(next((trial.changes for trial in self.plan.trials if trial.setting == setting), {}))

    def _new_changes(self) -> dict[str, Any] | None:
        """None if it finds nothing that hasn't been tried. Once Optuna keeps to what has, the draws are at random."""
        from c4train.sweeps.suggestions import suggest

        trials, tried = self.plan.trials, [trial.changes for trial in self.plan.trials]
        merits = self._merits()
        ended = [(t.changes, merits.get(t.folder)) for t in trials if t.folder in self._ended]
        for draw in range(_DRAWS):
            seed = hash((self.config.seed, len(trials), draw))
            if (changes := suggest(self.space, ended if draw < _GUIDED_DRAWS else [], seed)) not in tried:
                return changes
        return None

    def _trial(self, folder: str, changes: dict[str, Any]) -> Trial:
        """Settings that are each allowed may not be so together."""
        try:
            config = self._with(changes | self._measuring)
            every = min(config.evaluation.every, -(-(config.games or 10**15) // _EVALUATIONS))
            config = load_config(config, {"evaluation.every": every})
            config.learner.on_any_machine().build(Board.parse(config.board), config.seed)
        except InputError as error:
            return Trial(folder, setting_text(changes), {}, changes, str(error))
        return Trial(folder, setting_text(changes), config.values(), changes)

    def _note(self, trial: Trial) -> None:
        run = None if trial.failure else Run.open(self._folder / trial.folder)
        if run and run.is_finished():
            self._curves[trial.folder] = curve(run.records("evaluation"), run.config.budget(), self.by)
        self._ended.add(trial.folder)

    def _merits(self) -> dict[str, float]:
        """The merit of each finished trial."""
        return {name: float(each[-1]) for name, each in self._curves.items()}

    def _save(self, **changes: Any) -> None:
        self.plan = replace(self.plan, **changes)
        self.plan.save(self._folder)

    def _with(self, changes: Mapping[str, Any]) -> Config:
        return load_config(self._source, {**self._overrides, **changes})

    def _with_one(self, key: str, value: Any) -> Config:
        return self._with({key: value})


def _plain(values: Any) -> list[Any]:
    """As they come back from sweep.json."""
    return json.loads(json.dumps(list(values), default=str))
