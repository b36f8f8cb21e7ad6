"""`train` and `resume`: a trainer, joined to its run folder, from the start or from a checkpoint."""

import logging
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from c4agents.learner import UNREGISTERED, DivergedError, Learner
from c4agents.stored.checkpoint import Checkpoint, numbered
from c4agents.stored.passed_in import remember
from c4agents.stored.storage import DamagedFileError, locked
from c4env.errors import InputError
from c4env.user_code import made_with
from c4train.config import Config, ConfigSource, load_config
from c4train.run_folders.creation import check_free, create_run, describe_run
from c4train.run_folders.inputs import copies_of
from c4train.run_folders.metrics import Log, logged, steps_of
from c4train.run_folders.run import Run
from c4train.training.assembly import Players, build_trainer
from c4train.training.journal import Journal
from c4train.training.notebook import notebook_bar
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
    log: Log | None = None,
    progress: OnGames | None = None,
) -> Run:
    """Train a new run. Ctrl-C saves it and raises `KeyboardInterrupt`.

    Args:
        config: A recipe's name, a YAML file or a dict.
        out: The run's folder. By default it is runs/NAME.
        overrides: Changes to the config, by dotted keys.
        learner: An object that takes the place of the config's learner.
        players: Names for objects, for the config to use as opponents.
        watch: Called with the run, its games so far, and each new line of metrics.jsonl or, between rounds, None.
        log: Called with each new set of numbers by name, and the step. `mlflow.log_metrics` and `wandb.log` fit.
        progress: Called with the games so far and their expected total, in place of a notebook's bar.

    >>> run = train("sequence", overrides={"games": 1000, "learner.decay": 0.9})
    >>> run.records("evaluation")[-1]["games"]
    1000
    """
    copies, config = copies_of(config), load_config(config, overrides)
    if learner is not None:
        config = load_config(config, {"learner": UNREGISTERED})
    if out is not None:
        check_free(Path(out))
    trainer, inputs = build_trainer(config, learner, players, copies)
    for trap in traps(trainer):
        _log.warning(trap)
    run = create_run(config, inputs, trainer.source, None if out is None else Path(out))
    with locked(run.path):
        if learner is not None:
            remember(run.path, learner, is_new=True)
        _carry_on(run, trainer, [], watch, log, progress)
    return run


def resume(
    run: str | os.PathLike[str],
    games: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    learner: Learner | None = None,
    players: Players | None = None,
    watch: Watcher | None = None,
    log: Log | None = None,
    progress: OnGames | None = None,
) -> Run:
    """Continue a run exactly as if it had never stopped, up to its budget or a new one of `games`.

    `overrides` may change `games`, `stop`, `checkpoints` and `learner.device`. The other arguments are as for `train`.

    >>> resume(run, games=600).records()[-1]["games"]
    600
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
            trainer, _ = build_trainer(config, learner, players, stored.path)
        if changed := trainer.source.changed_since(stored.origin()):
            raise InputError(
                f"{', '.join(changed)} has changed since {stored.path} began, so its curves would mix two things. "
                f"Undo the change, or begin a new run with start_from: {stored.path}"
            )
        if learner is not None:
            remember(stored.path, learner, is_new=False)
        history = []
        if checkpoint := last_checkpoint(stored, config):
            history = history_of(stored, checkpoint)
            trainer.restore(checkpoint, history)
        _carry_on(stored, trainer, history, watch, log, progress)
    return Run(stored.path)


def _carry_on(
    run: Run,
    trainer: Trainer,
    history: Sequence[Record],
    watch: Watcher | None,
    log: Log | None,
    progress: OnGames | None,
) -> None:
    tell = watch or (lambda *_: None)
    device = getattr(trainer.learner, "device_name", None)
    describe_run(run, trainer.config, trainer.source, **({"device": device} if isinstance(device, str) else {}))
    run = Run(run.path)  # with its new config
    with Stopper() as stopper, closing(Journal(run, trainer, history)) as journal, notebook_bar(run) as bar:
        try:
            tell(run, trainer.games, None)
            for report in trainer.reports(stopper.allowed):
                for record in [*journal.write(report), None]:
                    if log and record:
                        log(logged(record), steps_of(record))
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


_log = logging.getLogger("c4env")


def last_checkpoint(run: Run, config: Config) -> Checkpoint | None:
    """The newest checkpoint from which a run with the budget of `config` goes on as if it had never stopped."""
    for path in reversed(numbered(run.path)):
        try:
            checkpoint = Checkpoint.load(path)
        except DamagedFileError as error:
            path.replace(path.with_suffix(".damaged"))
            _log.warning("%s It is set aside, and the run goes on from the checkpoint before it.", error)
            continue
        header = checkpoint.header
        if "records" not in header.trainer:  # it can only play
            continue
        if config.games is not None and header.games > config.games:
            raise InputError(f"{run.path} has already played {header.games:,} games. Set games to at least that.")
        if changed := config.differences(Config.read({**header.trainer.get("config", {}), "games": 1}, str(path))):
            raise InputError(
                f"{run.config_path} has another {changed[0]} than the run was trained with. Undo the edit, "
                "or begin a new run with start_from."
            )
        if header.games == config.games or not header.trainer.get("cut_short"):
            return checkpoint
    if any(map(steps_of, run.records())):
        kept = shutil.copyfile(run.metrics_path, run.path / "metrics-before-restart.jsonl")
        _log.warning(
            "%s has no checkpoint to go on from, so it starts again. Its curves are kept in %s.", run.path, kept
        )
    return None


def history_of(run: Run, checkpoint: Checkpoint) -> list[Record]:
    """The records that lead up to a checkpoint. The run will write the later ones again."""
    header = checkpoint.header
    expected = header.trainer.get("records", 0)
    history = [record for record in run.records()[:expected] if record["games"] <= header.games]
    if len(history) < expected:
        _log.warning(
            "%s lacks %d of its first %d lines. The agent is whole, but its curves will have a gap, and its training "
            "time may be too short.",
            run.metrics_path,
            expected - len(history),
            expected,
        )
    return history
