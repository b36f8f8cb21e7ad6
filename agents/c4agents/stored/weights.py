"""A network's `state_dict` as a safetensors file, which holds no code."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from c4agents.learner import State
from c4agents.origin import DataFile
from c4agents.stored.checkpoint import PICKLES
from c4env.errors import InputError, described, require_extra
from c4env.game.board import Board


def read_weights(path: Path, board: Board) -> tuple[State, list[DataFile]]:
    """The arrays, and for a file that c4 wrote, the data that they were learned from."""
    if path.suffix.lower() in PICKLES:
        raise InputError(
            "this is a pickle, which could run code, so c4 doesn't open it. If you trust it, convert it: "
            f"safetensors.torch.save_file(torch.load({str(path)!r}, weights_only=True), "
            f"{str(path.with_suffix('.safetensors'))!r})"
        )
    require_extra("neural", "torch", "safetensors")
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            tensors, notes = {name: file.get_tensor(name) for name in list(file.keys())}, file.metadata() or {}
        data = TypeAdapter(list[DataFile]).validate_json(notes.get("c4env.data", "[]"))
    except (SafetensorError, OSError, ValueError) as error:
        raise InputError(f"it can't be read as a safetensors file: {described(error)}") from error
    if (own := notes.get("c4env.board", str(board))) != str(board):
        raise InputError(f"these weights are for the board {own}, not for {board}.")
    state = {name: (each.float() if each.is_floating_point() else each).numpy() for name, each in tensors.items()}
    if broken := [name for name, array in state.items() if not np.isfinite(array).all()]:
        raise InputError(f"these weights are not finite: {', '.join(broken[:20])}.")
    return state, data


def weights_file(state: State, board: Board, data: Sequence[DataFile]) -> bytes:
    require_extra("neural", "safetensors")
    from safetensors.numpy import save

    notes = {"c4env.board": str(board), "c4env.data": json.dumps(list(map(asdict, data)))}
    return save({name: np.array(array, order="C") for name, array in state.items()}, notes)
