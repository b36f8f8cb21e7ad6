"""`c4 train` and `c4 sweep`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import c4train
from c4train.cli.display import Bar, note, print_json, print_report, progress_bar, typed
from c4train.cli.options import Form, Json, Overrides

if TYPE_CHECKING:
    from c4train.run_folders.run import Run

_CONFIG = """A YAML file, or one of these recipes:

\b
sequence, sequence-pure, sequence-7x7,
ntuple-quick, ntuple, ntuple-adaptive, ntuple-7x7,
ntuple-8x8, ntuple-champion, ntuple-master-7x7,
neural, neural-ppo, neural-gpu, dqn, alphazero"""


def train(
    config: Annotated[str | None, Argument(metavar="CONFIG", help=_CONFIG, show_default="sequence")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder.", show_default="runs/NAME")] = None,
    settings: Overrides = None,
    resume: Annotated[
        Path | None, Option(metavar="RUN", help="Continue this run. `--set games=N` or `stop.minutes=M` extends it.")
    ] = None,
    json: Json = False,
) -> None:
    """Train an agent. Ctrl-C saves it, and `--resume` goes on as if it had never stopped."""
    from c4env.errors import InputError
    from c4train.config.overrides import parse_overrides
    from c4train.training.summary import checkpoint_summary

    overrides = parse_overrides(settings or ())
    if resume and (config or out):
        raise InputError("A resumed run keeps its config and its folder. Give neither with --resume.")
    with progress_bar("Training") as bar:
        watch = _Watch(bar)
        try:
            if resume:
                run = c4train.resume(resume, overrides=overrides, watch=watch, progress=bar)
            else:
                run = c4train.train(config or "sequence", out, overrides, watch=watch, progress=bar)
        except (KeyboardInterrupt, OSError) as error:
            if watch.run:
                advice = f"Continue with: c4 train --resume {_arguments(watch.run)}"
                if isinstance(error, OSError):
                    error.add_note(advice)
                else:
                    note(f"Stopped and saved.\n{checkpoint_summary(watch.run)}\n{advice}")
            raise
    _print_run(run, c4train.plot(run), json)


def sweep(
    config: Annotated[str, Argument(metavar="CONFIG", help=_CONFIG, show_default=False)],
    seeds: Annotated[int, Option(metavar="N", help="Seeds for each setting, counted up from the config's.")] = 3,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B,C",
            help="Values, a YAML list, or for a search a range: 1..8 or 1e-4..1:log. May be repeated.",
        ),
    ] = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="Search: try N settings, and train the best again on fresh seeds.")
    ] = None,
    by: Annotated[
        str,
        Option(
            metavar="WHAT", help="What a search goes by: score, openings (the score from those alone) or error_rate."
        ),
    ] = "score",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The sweep's folder.", show_default="runs/NAME-sweep")
    ] = None,
    settings: Overrides = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler, not a local cluster.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Runs at once on the local cluster.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Threads for each run.")] = None,
    form: Form = "text",
) -> None:
    """Train a grid of settings on several seeds, or search them, and rank them. Repeat the command to continue."""
    from c4train.config.overrides import parse_overrides
    from c4train.sweeps.space import parse_vary

    with progress_bar("Sweep") as bar:

        def show(games: int, all_games: int, runs: int, all_runs: int) -> None:
            bar.status = f"{runs} of {all_runs} runs"
            bar(games, all_games)

        try:
            comparison = c4train.sweep(
                config,
                out,
                seeds=seeds,
                vary=parse_vary(vary or ()),
                overrides=parse_overrides(settings or ()),
                trials=trials,
                by=by,
                scheduler=scheduler,
                workers=workers,
                threads=threads,
                progress=show,
            )
        except KeyboardInterrupt:
            note("Stopped. The finished runs are kept, and the same command continues the sweep.")
            raise
    if form != "text":
        print_report(comparison, form)
    elif comparison.ranking:
        print(f"{comparison}\n\nPlot it with: c4 plot {typed(comparison.folder)}")
    for name, reason in comparison.failures.items():
        note(f"Run {name} failed: {reason}")
    if comparison.failures:
        raise Exit(1)


class _Watch:
    """Keeps the bar up to date with a run's latest evaluation."""

    def __init__(self, bar: Bar) -> None:
        self.bar = bar
        self.run: Run | None = None

    def __call__(self, run: "Run", games: int, record: dict[str, Any] | None) -> None:
        if self.run is None:
            self.run = run
            device = run.marker().get("device")
            note(f"Training in {run.path}, to {run.config.budget()}" + (f", on {device}" if device else ""))
        if record and record["type"] == "evaluation":
            opponent = record["matches"][-1]["opponent"]
            wins = [f"{m['both']['win_rate']:.0%}" for m in record["matches"] if m["opponent"] == opponent]
            self.bar.status = f"wins vs {opponent}: " + ", from openings: ".join(wins)


def _print_run(run: "Run", picture: Path, json: bool) -> None:
    from c4train.training.summary import closing_summary, first_and_last

    if json:
        first, last = first_and_last(run)
        print_json(
            {
                "run": str(run.path),
                "plot": str(picture),
                "untrained": first,
                "final": last,
                "origin": asdict(run.origin()),
            }
        )
        return
    print(f"{closing_summary(run)}\n\nPlot:         {picture}")
    print(f"TensorBoard:  tensorboard --logdir {typed(run.path)}\nEvaluate it:  c4 eval {_arguments(run)}")


def _arguments(run: "Run") -> str:
    """What a later command needs for this run."""
    from c4env.registry import SCRIPT

    return typed(run.path) + "".join(f" --import {name}" for name in run.imports() if name != SCRIPT)
