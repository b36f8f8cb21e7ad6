"""`train` and `resume`: a trainer, joined to its run folder."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from c4agents.learner import UNREGISTERED, DivergedError, Learner
from c4agents.stored.passed_in import remember
from c4env.errors import InputError
from c4env.registry import made_with
from c4train.config import ConfigSource, load_config
from c4train.run_folders.creation import check_free, create_run, write_config, write_marker
from c4train.run_folders.locks import locked
from c4train.run_folders.run import Run
from c4train.training.assembly import Players, build_trainer, run_of
from c4train.training.journal import Journal
from c4train.training.notebook import notebook_bar
from c4train.training.recovery import history_of, last_checkpoint
from c4train.training.reports import Record
from c4train.training.stopping import Stopper
from c4train.training.trainer import Trainer
from c4train.training.traps import traps

Watcher = Callable[[Run, int, Record | None], object]  # the run, its games so far, and a new record if there is one
OnGames = Callable[[int, int | None], object]  # the games so far, and those expected in the end if that is known

_log = logging.getLogger("c4env")


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    learner: Learner | None = None,
    players: Players | None = None,
    watch: Watcher | None = None,
    progress: OnGames | None = None,
) -> Run:
    """Train a new run, in `out` or else in runs/NAME. Ctrl-C saves it and raises `KeyboardInterrupt`.

    `learner` takes the place of the config's. `players` gives names to objects, for the config to use as opponents.
    `watch(run, games, record)` gets each new line of metrics.jsonl, and None between rounds. `progress(games, total)`
    takes the place of the bar that a notebook shows.
    """
    origin, config = run_of(config), load_config(config, overrides)
    if learner is not None:
        config = load_config(config, {"learner": UNREGISTERED})
    if out is not None:
        check_free(Path(out))
    trainer = build_trainer(config, learner, players, origin)
    for trap in traps(trainer):
        _log.warning(trap)
    run = create_run(config, trainer.materials.inputs, None if out is None else Path(out))
    with locked(run.path):
        if learner is not None:
            remember(run.path, learner, is_new=True)
        _carry_on(run, trainer, [], watch, progress)
    return run


def resume(
    run: str | os.PathLike[str],
    games: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    learner: Learner | None = None,
    players: Players | None = None,
    watch: Watcher | None = None,
    progress: OnGames | None = None,
) -> Run:
    """Continue a run exactly as if it had never stopped, up to its budget or a new one of `games`.

    `overrides` may change `games`, `stop`, `checkpoints` and `learner.device`.
    """
    stored = Run.open(run)
    with locked(stored.path):
        config = load_config(stored.config, {**(overrides or {}), **({} if games is None else {"games": games})})
        if changed := config.differences(stored.config):
            raise InputError(
                f"A resumed run keeps its {changed[0]}: only games, stop, checkpoints and learner.device may change. "
                "For other settings, begin a new run with start_from."
            )
        with made_with(stored.imports()):
            trainer = build_trainer(config, learner, players, stored)
        if learner is not None:
            remember(stored.path, learner, is_new=False)
        history = []
        if checkpoint := last_checkpoint(stored, config):
            history = history_of(stored, checkpoint)
            trainer.restore(checkpoint, history)
        if config != stored.config:
            write_config(stored.path, config)
            stored = Run(stored.path)
        _carry_on(stored, trainer, history, watch, progress)
    return stored


def _carry_on(
    run: Run, trainer: Trainer, history: Sequence[Record], watch: Watcher | None, progress: OnGames | None
) -> None:
    tell = watch or (lambda *_: None)
    if isinstance(device := getattr(trainer.learner, "device_name", None), str):
        write_marker(run.path, run.marker() | {"device": device})
    with Stopper() as stopper, closing(Journal(run, trainer, history)) as journal, notebook_bar(run) as bar:
        try:
            tell(run, trainer.games, None)
            for report in trainer.reports(stopper.allowed):
                for record in [*journal.write(report), None]:
                    tell(run, report.games, record)
                (progress or bar)(trainer.steps, trainer.expected_steps())
        except KeyboardInterrupt:
            journal.save()
            raise
        except DivergedError as error:
            raise DivergedError(
                f"Training diverged after {trainer.games:,} games: {error}. The last good checkpoint is "
                f"kept in {run.path}. Start again with a lower learning rate."
            ) from error
        except MemoryError as error:
            raise MemoryError(
                f"{str(error).rstrip('.') or 'The machine has run out of memory'}. The last checkpoint is kept in "
                f"{run.path}, and a new run goes on from it with --set start_from={run.path}."
            ) from error
