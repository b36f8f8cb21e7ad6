"""`c4 train`, `c4 sweep` and `c4 plot`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import c4train
from c4train.cli.display import Bar, note, percent, print_json, progress_bar
from c4train.cli.options import Json, Settings
from c4train.cli.tables import print_comparison, print_matches

if TYPE_CHECKING:
    from c4train.training.run import Run

_CONFIG = "A YAML file, or a recipe: sequence, sequence-pure, sequence-7x7, ntuple, ntuple-7x7, neural or neural-ppo."


def train(
    config: Annotated[str | None, Argument(metavar="CONFIG", help=_CONFIG, show_default="sequence")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder.", show_default="runs/NAME")] = None,
    settings: Settings = None,
    resume: Annotated[Path | None, Option(metavar="RUN", help="Continue this run. `--set games=N` extends it.")] = None,
    json: Json = False,
) -> None:
    """Train an agent. Ctrl-C saves it, and `--resume` goes on as if it had never stopped."""
    from c4env.errors import InputError
    from c4train.config import parse_overrides

    overrides = parse_overrides(settings or ())
    if resume and (config or out or set(overrides) - {"games"}):
        raise InputError("A resumed run keeps its config and its folder. Only --set games=N goes with --resume.")
    with progress_bar("Training") as bar:
        watch = _Watch(bar)
        try:
            if resume:
                run = c4train.resume(resume, overrides.get("games"), watch=watch)
            else:
                run = c4train.train(config or "sequence", out, overrides, watch=watch)
        except (KeyboardInterrupt, OSError) as error:
            if watch.run:
                advice = f"Continue with: c4 train --resume {shlex.quote(str(watch.run.path))}"
                error.add_note(advice) if isinstance(error, OSError) else note(f"Stopped and saved. {advice}")
            raise
    _print_run(run, c4train.plot(run), json)


def sweep(
    config: Annotated[str, Argument(metavar="CONFIG", help=_CONFIG, show_default=False)],
    seeds: Annotated[int, Option(metavar="N", help="Seeds for each setting, counted up from the config's.")] = 3,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B,C", help="Values to try, or a YAML list of them. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The sweep's folder.", show_default="runs/NAME-sweep")
    ] = None,
    settings: Settings = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler, not a local cluster.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Runs at once on the local cluster.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Threads for each run.")] = None,
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Train every combination of settings on several seeds, and rank them. Repeat the command to continue."""
    from c4train.config import parse_overrides
    from c4train.sweeps.plan import parse_vary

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
                scheduler=scheduler,
                workers=workers,
                threads=threads,
                progress=show,
            )
        except KeyboardInterrupt:
            note("Stopped. The finished runs are kept, and the same command continues the sweep.")
            raise
    if json:
        print_json(comparison.as_dict())
    elif csv:
        print(comparison.as_csv(), end="")
    elif comparison.ranking:
        print_comparison(comparison)
        print(f"Plot it with: c4 plot {shlex.quote(comparison.folder)}")
    for name, reason in comparison.failures.items():
        note(f"Run {name} failed: {reason}")
    if comparison.failures:
        raise Exit(1)


def plot(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Run or sweep folders, finished or live.", show_default=False)
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf.", show_default="RUN/curves.png")
    ] = None,
    x: Annotated[str, Option("--x", metavar="games|time", help="The horizontal axis.")] = "games",
    metric: Annotated[str, Option(metavar="wins|score", help="In the score, a draw counts half.")] = "wins",
    json: Json = False,
) -> None:
    """Plot learning curves, and print the file's path."""
    path = str(c4train.plot(runs, out, x=x, metric=metric))
    print_json({"plot": path}) if json else print(path)


class _Watch:
    """Keeps the bar up to date with a run's latest evaluation."""

    def __init__(self, bar: Bar) -> None:
        self.bar = bar
        self.run: Run | None = None

    def __call__(self, run: "Run", games: int, record: dict[str, Any] | None) -> None:
        if self.run is None:
            self.run = run
            note(f"Training {run.config.games:,} games in {run.path}")
        if record and record["type"] == "evaluation":
            opponent = record["matches"][-1]["opponent"]
            wins = [f"{m['both']['win_rate']:.0%}" for m in record["matches"] if m["opponent"] == opponent]
            self.bar.status = f"wins vs {opponent}: " + ", from openings: ".join(wins)
        self.bar(games, run.config.games)


def _print_run(run: "Run", picture: Path, json: bool) -> None:
    evaluations = run.records("evaluation")
    first, last = evaluations[0], evaluations[-1]
    if json:
        print_json({"run": str(run.path), "plot": str(picture), "untrained": first, "final": last})
        return
    print(f"{run.path} after {last['games']:,} games and {last['seconds']:.0f} s\n")
    before = "Starting" if run.config.start_from else "Untrained"
    print_matches(last["matches"], first["matches"], before)
    if last["grade"]:
        errors = percent(last["grade"]["error_rate"], last["grade"]["interval"], digits=1)
        print(f"Errors against perfect play: {errors}, from {percent(first['grade']['error_rate'])} at the start.")
    folder = shlex.quote(str(run.path))
    print(f"\nPlot:         {picture}\nTensorBoard:  tensorboard --logdir {folder}\nEvaluate it:  c4 eval {folder}")
