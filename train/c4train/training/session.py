"""`train` and `resume`: a trainer, joined to its run folder."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from c4agents.checkpoint import Checkpoint, open_checkpoint
from c4agents.learner import UNREGISTERED, DivergedError, Learner, for_play, restore
from c4env.board import Board
from c4env.errors import InputError
from c4env.player import Player
from c4env.specs import Spec, make_player
from c4train.config import POOL, SELF, Config, ConfigSource, load_config
from c4train.training.journal import Journal, last_checkpoint
from c4train.training.run import Run, check_free, create_run, locked, write_config
from c4train.training.stopping import Stopper
from c4train.training.trainer import Record, Trainer

Watcher = Callable[[Run, int, Record | None], object]  # the run, its games so far, and a new record if there is one


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    learner: Learner | None = None,
    players: Mapping[str, Player] | None = None,
    watch: Watcher | None = None,
) -> Run:
    """Train a new run, in `out` or else in runs/NAME. Ctrl-C saves it and raises `KeyboardInterrupt`.

    `learner` takes the place of the config's. `players` gives names to objects, for the config to use as opponents.
    """
    config = load_config(config, overrides)
    if learner is not None:
        config = load_config(config, {"learner": UNREGISTERED})
    if out is not None:
        check_free(Path(out))
    inputs = read_inputs(config, players)
    trainer = build_trainer(config, learner, players)
    run = create_run(config, inputs, None if out is None else Path(out))
    with locked(run.path):
        _carry_on(run, trainer, watch)
    return run


def resume(
    run: str | os.PathLike[str],
    games: int | None = None,
    *,
    learner: Learner | None = None,
    players: Mapping[str, Player] | None = None,
    watch: Watcher | None = None,
) -> Run:
    """Continue a run exactly as if it had never stopped, up to its budget or a new one of `games`."""
    stored = Run.open(run)
    with locked(stored.path):
        config = load_config(stored.config, {} if games is None else {"games": games})
        trainer = build_trainer(config, learner, players, stored)
        checkpoint = last_checkpoint(stored, config.games)
        if checkpoint:
            trainer.restore(checkpoint)
        if config != stored.config:
            write_config(stored.path, config)
            stored = Run(stored.path)
        _carry_on(stored, trainer, watch)
    return stored


def read_inputs(config: Config, players: Mapping[str, Player] | None = None) -> dict[str, Checkpoint]:
    """The trained agents that a config names. The run keeps a copy of each, so that they can't change under it."""
    specs = [Spec.parse(text) for text in config.opponents() if text not in (SELF, POOL, *(players or {}))]
    inputs = {}
    for spec in [*specs, *([Spec("path", config.start_from)] if config.start_from else [])]:
        if spec.kind == "path":
            try:
                checkpoint = open_checkpoint(spec.path())[1]
            except InputError as error:
                raise InputError(f"The config names '{spec.target}': {error}") from error
            inputs[spec.target] = Checkpoint(checkpoint.header, for_play(checkpoint.state))
    return inputs


def build_trainer(
    config: Config, learner: Learner | None = None, players: Mapping[str, Player] | None = None, run: Run | None = None
) -> Trainer:
    """A trainer before its first game, which is also the full check of a config. A `run` supplies its own inputs."""
    board = Board.parse(config.board)

    def located(spec: Spec) -> Spec:
        copy = run.input_path(spec.target) if run and spec.kind == "path" else None
        return replace(spec, target=str(copy)) if copy and copy.exists() else spec

    if learner is None:
        learner = config.learner.build(board, config.seed)
    elif not isinstance(learner, Learner):
        raise InputError("A learner needs the methods explorer, player, learn, state and load_state.")
    if config.start_from:
        try:
            start = open_checkpoint(located(Spec("path", config.start_from)).path())[1]
            start.check_board(board)
            if start.header.learner.kind != config.learner.kind:
                raise InputError(
                    f"it is a {start.header.learner.kind} agent, but the learner is {config.learner.kind}."
                )
            restore(learner, for_play(start.state))
        except InputError as error:
            raise InputError(f"start_from: {config.start_from}: {error}") from error
    opponents = {name: make_player(player, board) for name, player in (players or {}).items()}
    for text in config.opponents():
        if text not in (SELF, POOL, *opponents):
            opponents[text] = located(Spec.parse(text)).build(board)
    return Trainer(config, learner, opponents)


def _carry_on(run: Run, trainer: Trainer, watch: Watcher | None) -> None:
    with Stopper() as stopper, closing(Journal(run, trainer)) as journal:
        try:
            _loop(trainer, journal, stopper, lambda record: watch and watch(run, trainer.progress.games, record))
        except KeyboardInterrupt:
            journal.save()
            raise
        except DivergedError as error:
            raise DivergedError(
                f"Training diverged after {trainer.progress.games:,} games: {error}. The last good checkpoint is "
                f"kept in {run.path}. Start again with a lower learning rate."
            ) from error


def _loop(trainer: Trainer, journal: Journal, stopper: Stopper, tell: Callable[[Record | None], object]) -> None:
    config, progress = trainer.config, trainer.progress
    save_every = config.checkpoints.every or config.evaluation.every
    progress.evaluation_due |= progress.games == config.games and progress.stretch.games > 0  # the budget was lowered
    save_due = not progress.games
    while True:
        tell(None)
        if progress.evaluation_due:
            with stopper.allowed():
                evaluation = trainer.evaluate()
            journal.keep_if_best(evaluation["score"])
            progress.evaluation_due = False
            tell(journal.write(evaluation))
        # Saving before a round that the budget cuts short lets a longer run play that round whole.
        if save_due or progress.games + trainer.round_size() > config.games:
            journal.save()
        if progress.games >= config.games:
            return
        with stopper.allowed():
            played = trainer.play()
        before = progress.games
        for record in [journal.write(record) for record in trainer.learn(played)]:
            tell(record)
        save_due = progress.games // save_every > before // save_every
