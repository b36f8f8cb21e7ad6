"""`export`: which players can leave, in which form, and how the file then plays."""

import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.selective_search import SelectivePlayer
from c4agents.repaired import Exceptions, taken_apart
from c4agents.storage import check_writable, replacing
from c4env.board import Board
from c4env.errors import InputError, require_extra, shown
from c4env.player import Player
from c4env.specs import Spec, make_player, player_name
from c4train.exporting.ntuple_file import ntuple_submission
from c4train.exporting.proven import proven_starts
from c4train.tables import Block, Report

_EXPORTABLE = (
    "These can be exported, without noise: `master`, `champion` and any ntuple run or checkpoint, as FILE.py; and any "
    "neural one at depth=0 or depth=1, as FILE.py or FILE.onnx."
)


@dataclass(frozen=True, repr=False)
class Export(Report):
    player: str
    board: str
    file: str
    bytes: int
    needs: str  # the one library that runs the file
    search: str  # none, clock, depth=N or effort=N
    proven_from: list[str]  # where a searching agent keeps to its proof

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(self) | {"proven_from": " ".join(moves or '""' for moves in self.proven_from)}]

    def blocks(self) -> list[Block]:
        search = {"none": "It plays without search.", "clock": "It searches as far as Kaggle's clock allows."}
        starts = ", ".join(moves or "the empty board" for moves in self.proven_from)
        return [
            f"Wrote {self.file} ({self.bytes / 2**20:.1f} MB): {self.player} on {self.board}. "
            f"It needs only {self.needs}.\n"
            + search.get(self.search, f"It searches to {self.search}, or until Kaggle's clock stops it.")
            + f"\nIt keeps to its proof, and doesn't search, where it was to move after: {starts}." * bool(starts)
        ]


def export(
    player: str | Player, out: str | os.PathLike[str], *, proven_from: str | Sequence[str] | None = None
) -> Export:
    """Write a trained agent as a Kaggle ConnectX submission (`.py`), or a neural one as an ONNX model (`.onnx`).

    An n-tuple submission searches until Kaggle's clock stops it, or up to a `depth` or `effort` that the spec names.
    `proven_from` lists the move strings from which `prove` has repaired it without search. From those it plays as
    proven. By default they are a shipped agent's own, or the empty board for a repaired first player.
    """
    path, name = Path(out), player_name(player)
    form = path.suffix.lower()
    if form not in (".py", ".onnx"):
        raise InputError(f"Can't tell what to write from {shown(str(path))}. Name a FILE.py or a FILE.onnx.")
    check_writable(path)
    agent = make_player(player)
    bare, exceptions = taken_apart(agent)
    starts: list[str] = []
    if isinstance(bare, DepthPlayer | SelectivePlayer) and form == ".py":
        spec = Spec.parse(player) if isinstance(player, str) else None
        limits = {key: spec.options.get(key) if spec else None for key in ("depth", "effort")}
        if limits["depth"] is None:
            starts = proven_starts(spec, agent, bare.board, proven_from)
        settings = {"player": name, **limits, "proven_from": starts}
        board, needs, content = bare.board, "NumPy", ntuple_submission(bare.board, bare.network, exceptions, settings)
        search = "none" if limits["depth"] == 1 else next((f"{k}={v}" for k, v in limits.items() if v), "clock")
        data = content.encode()
    else:
        board, data = _neural_file(bare, exceptions, name, form)
        needs, search = "PyTorch" if form == ".py" else "an ONNX runtime", "none"
    with replacing(path) as file:
        file.write(data)
    return Export(name, str(board), str(path), len(data), needs, search, starts)


def _neural_file(player: Player, exceptions: Exceptions, name: str, form: str) -> tuple[Board, bytes]:
    refusal = InputError(f"{shown(name)} can't be exported as {form}. {_EXPORTABLE}")
    if "torch" not in sys.modules:  # then it is no neural agent, and PyTorch may not be installed
        raise refusal
    from c4agents.learners.neural.player import NeuralPlayer
    from c4train.exporting.neural_files import neural_submission, onnx_model

    if not isinstance(player, NeuralPlayer) or player.depth > 1:
        raise refusal
    if form == ".py":
        return player.board, neural_submission(player, exceptions, {"player": name}).encode()
    require_extra("export", "onnx", "onnxscript")
    return player.board, onnx_model(player, exceptions, name)
