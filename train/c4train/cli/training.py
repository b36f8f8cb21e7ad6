"""`c4 train` and `c4 sweep`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import c4train
from c4env.user_code import SCRIPT
from c4train.cli.display import Bar, note, print_json, print_report, progress_bar, typed
from c4train.cli.options import UsageError
from c4train.config.overrides import parse_overrides
from c4train.run_folders.run import Run
from c4train.sweeps.space import parse_vary
from c4train.training.summary import checkpoint_summary, closing_summary, first_and_last


def train(
    config: str | None = None,
    out: Path | None = None,
    overrides: Sequence[str] = (),
    resume: Path | None = None,
    form: str = "text",
) -> None:

    if resume and (config or out):
        raise UsageError("A resumed run keeps its config and its folder. Give neither with --resume.")
    with progress_bar("Training") as bar:
        watch, changes = _Watch(bar), parse_overrides(overrides)
        try:
            if resume:
                run = c4train.resume(resume, overrides=changes, watch=watch, progress=bar)
            else:
                run = c4train.train(config or "sequence", out, changes, watch=watch, progress=bar)
        except (KeyboardInterrupt, OSError) as error:
            if watch.run:
                advice = f"Continue with: c4 train --resume {_arguments(watch.run)}"
                if isinstance(error, OSError):
                    error.add_note(advice)
                else:
                    note(f"Stopped and saved.\n{checkpoint_summary(watch.run)}\n{advice}")
            raise
    if form == "json":
        (first, last), files = first_and_last(run), {"run": str(run.path), "plot": str(c4train.plot(run))}
        print_json(files | {"untrained": first, "final": last, "origin": run.origin()})
        return
    print(f"{closing_summary(run)}\n", flush=True)
    print(f"Plot:         {c4train.plot(run)}")
    print(f"TensorBoard:  tensorboard --logdir {typed(run.path)}\nEvaluate it:  c4 eval {_arguments(run)}")


def sweep(vary: Sequence[str] = (), overrides: Sequence[str] = (), form: str = "text", **options: Any) -> int:

    with progress_bar("Sweep") as bar:

        def show(games: int, all_games: int, runs: int, all_runs: int) -> None:
            bar.status = f"{runs} of {all_runs} runs"
            bar(games, all_games)

        try:
            result = c4train.sweep(
                vary=parse_vary(vary), overrides=parse_overrides(overrides), progress=show, **options
            )
        except KeyboardInterrupt:
            note("Stopped. The finished runs are kept, and the same command continues the sweep.")
            raise
    if form != "text":
        print_report(result, form)
    elif result.ranking:
        print(f"{result}\n\nPlot it with: c4 plot {typed(result.folder)}")
    for name, reason in result.failures.items():
        note(f"Run {name} failed: {reason}")
    return 1 if result.failures else 0


class _Watch:
    """Keeps the bar up to date with a run's latest evaluation."""

    def __init__(self, bar: Bar) -> None:
        self.bar = bar
        self.run: Run | None = None

    def __call__(self, run: Run, games: int, record: dict[str, Any] | None) -> None:
        if self.run is None:
            self.run = run
            device = run.marker().get("device")
            note(f"Training in {run.path}, to {run.config.budget()}" + (f", on {device}" if device else ""))
        if record and record["type"] == "evaluation":
            opponent = record["matches"][-1]["opponent"]
            wins = [f"{m['both']['win_rate']:.0%}" for m in record["matches"] if m["opponent"] == opponent]
            self.bar.status = f"wins vs {opponent}: " + ", from openings: ".join(wins)


def _arguments(run: Run) -> str:
    """What a later command needs for this run."""

    return typed(run.path) + "".join(f" --import {name}" for name in run.imports() if name != SCRIPT)
