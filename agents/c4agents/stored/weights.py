"""A network's `state_dict` as a safetensors file, which holds no code."""

from pathlib import Path

import numpy as np

from c4agents.learner import State
from c4agents.stored.checkpoint import PICKLES
from c4env.errors import InputError, described, require_extra
from c4env.game.board import Board
from c4env.player.source import Source


def read_weights(path: Path, board: Board) -> tuple[State, Source]:
    """The arrays, and what the file says that they were learned from."""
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
        source = Source.from_notes(notes, board)
    except (SafetensorError, OSError, ValueError, TypeError) as error:
        raise InputError(f"it can't be read as a safetensors file: {described(error)}") from error
    if (own := notes.get("c4env.board", str(board))) != str(board):
        raise InputError(f"these weights are for the board {own}, not for {board}.")
    state = {name: (each.float() if each.is_floating_point() else each).numpy() for name, each in tensors.items()}
    if broken := [name for name, array in state.items() if not np.isfinite(array).all()]:
        raise InputError(f"these weights are not finite: {', '.join(broken[:20])}.")
    return state, source


def weights_file(state: State, board: Board, source: Source) -> bytes:
    require_extra("neural", "safetensors")
    from safetensors.numpy import save

    notes = {"c4env.board": str(board)} | source.notes()
    return save({name: np.array(array, order="C") for name, array in state.items()}, notes)
