"""A run's own copies of the trained agents that its config names. One of them may be where it began."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from c4agents.learner import State
from c4agents.stored.checkpoint import FOLDER, Checkpoint
from c4env.errors import InputError
from c4env.player.specs import Spec


def start_spec(text: str) -> Spec:
    """`start_from` is always a path, even where a player has the same name."""
    spec = Spec.parse(text)
    if spec.kind == "path" and spec.options.keys() - {"checkpoint"}:
        raise InputError(f"start_from takes no option but checkpoint, as in {spec.target}:checkpoint=best.")
    return spec if spec.kind == "path" and spec.options else Spec("path", text)


def input_name(spec: Spec) -> str:
    """The part of a spec that picks the file, and not how the agent plays."""
    return str(replace(spec, options={key: value for key, value in spec.options.items() if key == "checkpoint"}))


def input_path(run: Path, name: str, suffix: str = ".npz") -> Path:
    return run / "inputs" / (hashlib.sha256(os.fsencode(name)).hexdigest()[:12] + suffix)


class StartUnknownError(InputError):
    """A checkpoint has been parted from the copy of the agent that its run began as."""


def starting_state(checkpoint: Path, start_from: str | None) -> State | None:
    """The state with which the run of a checkpoint began. None stands for a new learner's."""
    if start_from is None:
        return None
    folder = checkpoint.resolve().parent
    copy = input_path(folder.parent, input_name(start_spec(start_from)))
    if folder.name != FOLDER or not copy.exists():
        raise StartUnknownError(
            f"this agent had a warm start from {start_from}, and only its run folder has a copy of that. "
            "Name the run, or that agent itself."
        )
    return Checkpoint.load(copy).state
