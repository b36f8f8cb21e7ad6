"""Finds what is wrong with a sweep's configs before its first run starts."""

import logging
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player.specs import Spec
from c4env.registry import user_modules
from c4train.config import load_config
from c4train.run_folders.run import Run
from c4train.sweeps.process import OnShare, run_in_process
from c4train.sweeps.user_code import UserCode
from c4train.training.assembly import build_trainer
from c4train.training.materials import located
from c4train.training.traps import traps


def check_configs(configs: list[dict[str, Any]], origin: Run | None, code: UserCode, on_this_machine: bool) -> None:
    """Build each config's trainer and, if the user has registered parts, do so again as a worker would."""
    build = partial(_build_trainers, configs, origin, on_this_machine)
    for trap in dict.fromkeys(build()):
        logging.getLogger("c4env").warning(trap)
    if configs and user_modules():
        with tempfile.TemporaryDirectory() as scratch:
            failure = run_in_process(build, code, Path(scratch), threads=1, hear=lambda _: None)
        if failure:
            raise InputError(
                "A sweep trains each run in a new process, which knows only the parts that a module registers when it "
                "is imported, and not those of a script or a notebook. Move them into a file such as my_parts.py, and "
                f"write `import my_parts` before the sweep. A new process says: {failure}"
            )


def _build_trainers(
    configs: list[dict[str, Any]], origin: Run | None, on_this_machine: bool, _: OnShare | None = None
) -> list[str]:
    """Returns the traps in them."""
    found: list[str] = []
    for values in configs:
        config, players = load_config(values), {}
        if not on_this_machine:  # the devices that count are the workers'
            config = load_config(config, {"learner": config.learner.on_any_machine()})
            for text in config.opponents():
                spec = Spec.parse(text)
                if spec.kind == "path" and "device" in spec.options:
                    on_cpu = replace(spec, options=spec.options | {"device": "cpu"})
                    players[text] = located(on_cpu, origin).build(Board.parse(config.board))
        found += traps(build_trainer(config, players=players, run=origin))
    return found
