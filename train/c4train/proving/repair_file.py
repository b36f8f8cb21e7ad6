"""The file of a repaired agent: a checkpoint with exceptions, to which later repairs add."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from c4agents.checkpoint import Checkpoint, open_spec
from c4agents.learner import UNREGISTERED
from c4agents.repaired import Exceptions
from c4agents.storage import check_writable
from c4agents.trained import SHIPPED, search_options
from c4env.errors import InputError
from c4env.player import Player
from c4env.specs import Spec, player_name


def checkpoint_to_repair(player: str | Player, file: Path) -> Checkpoint:
    """The player as `file` will hold it, with the search that its spec asks for, and the file's exceptions so far."""
    check_writable(file)
    spec = Spec.parse(player_name(player)) if isinstance(player, str | os.PathLike) else None
    if spec and spec.kind == "name" and spec.target in SHIPPED:
        spec = replace(spec, kind="path", target=str(SHIPPED[spec.target]))
    stored = open_spec(spec)[1].for_play() if spec and spec.kind == "path" else None
    if spec is None or stored is None or stored.header.learner.kind == UNREGISTERED:
        raise InputError(
            "A repair is saved as a checkpoint, so it needs a trained agent: a run or a checkpoint of a registered "
            f"learner, or {' or '.join(SHIPPED)}."
        )
    if extra := spec.options.keys() & {"untrained", "noise"}:
        raise InputError(f"A repair is of the trained agent itself. Leave out {min(extra)}.")
    asked = {key: value for key, value in spec.options.items() if key not in ("checkpoint", "device")}
    search = search_options(stored.header, asked)
    header = stored.header.model_copy(update={"depth": None, "search": search, "trainer": {}})
    wanted = replace(stored, header=header, exceptions=stored.exceptions or Exceptions())
    return _added_to(wanted, file) if file.exists() else wanted


def _added_to(wanted: Checkpoint, file: Path) -> Checkpoint:
    earlier = Checkpoint.load(file)
    same_state = earlier.state.keys() == wanted.state.keys() and all(
        np.array_equal(array, earlier.state[name]) for name, array in wanted.state.items()
    )
    if earlier.exceptions is None or not same_state or earlier.header.learner != wanted.header.learner:
        raise InputError(f"{file} exists, and is not a repair of this agent. Choose another file.")
    if earlier.header.search != wanted.header.search:
        raise InputError(
            f"{file} was repaired for another search, and this repair could undo that one. Name the file itself as the "
            "player, with no options, or choose another file."
        )
    return earlier
