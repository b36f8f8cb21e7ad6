"""Puts a trainer together from a config: its learner, its opponents, and the trained agents that it names."""

import os
from collections.abc import Mapping
from pathlib import Path

from c4agents.learner import Learner, Studying, restore
from c4agents.stored.storage import MAX_UNPACKED_BYTES, fits_in_archive
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.specs import Spec, make_player
from c4train.config import POOL, SELF, Config, ConfigSource
from c4train.run_folders.run import Run
from c4train.training.materials import located, read_materials
from c4train.training.trainer import Trainer

Players = Mapping[str, Player]  # objects, by the names under which a config uses them


def run_of(config: ConfigSource) -> Run | None:
    """The run whose own config.yaml this is, if any. Its copies then stand for the agents that the config names."""
    path = Path(config) if isinstance(config, str | os.PathLike) else None
    return Run(path.parent) if path and path.is_file() and path.with_name("run.json").exists() else None


def build_trainer(
    config: Config, learner: Learner | None = None, players: Players | None = None, run: Run | None = None
) -> Trainer:
    """A trainer before its first game, which is also the full check of a config. A `run` supplies its own inputs."""
    board = Board.parse(config.board)
    if learner is None:
        learner = config.learner.build(board, config.seed)
    if isinstance(learner, type) or not isinstance(learner, Learner):
        raise InputError("A learner is an object with the methods explorer, player, learn, state and load_state.")
    if len(config.playing_stages()) < len(config.curriculum) and not isinstance(learner, Studying):
        raise InputError(
            f"The {config.learner.kind} learner can't learn from data. ntuple and neural can, and so can a learner of "
            "your own with the methods learn_from(examples, rng) and loss_on(examples)."
        )
    materials = read_materials(config, run, players or ())
    if materials.start:
        try:
            restore(learner, materials.start.state)
        except InputError as error:
            raise InputError(f"start_from: {config.start_from}: {error}") from error
    _check_pool(config, learner)
    opponents = {name: make_player(player, board) for name, player in (players or {}).items()}
    for text in config.opponents():
        if text not in (SELF, POOL, *opponents):
            opponents[text] = located(Spec.parse(text), run).build(board)
    return Trainer(config, learner, opponents, materials)


def _check_pool(config: Config, learner: Learner) -> None:
    """Each past self is in every checkpoint once, and in memory twice: as arrays and as a player."""
    if POOL not in config.opponents():
        return
    selves = min(config.pool.size, 1 + config.games // config.pool.every if config.games else config.pool.size)
    one = sum(array.nbytes for array in learner.state().values())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if os.name == "posix" else float("inf")
    if not fits_in_archive((selves + 1) * one):
        fault = f"a checkpoint would pass the limit of {MAX_UNPACKED_BYTES >> 30} GB"
    elif 2 * (selves + 1) * one > memory:
        fault = f"the run would need more than this machine's {memory / 2**30:.0f} GB of memory"
    else:
        return
    raise InputError(
        f"With {selves} past selves of {one / 2**20:,.0f} MB in the pool, {fault}. "
        "Lower pool.size, or use a smaller learner."
    )
