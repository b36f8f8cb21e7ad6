"""`export`: which players can leave, in which form, and how the file then plays."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.values import UNSEARCHED, NTupleValues
from c4agents.learners.sequence.player import SequenceForm
from c4agents.portable import NeuralForm, portable_form
from c4agents.stored.checkpoint import WEIGHTS
from c4agents.stored.claims import Claim, claims_of, in_words
from c4agents.stored.repaired import Exceptions, Repaired, taken_apart
from c4agents.stored.storage import replacing
from c4agents.stored.weights import weights_file
from c4env.errors import InputError, as_list, require_extra, shown
from c4env.game.board import Board
from c4env.player.agents import Agent, AnyPlayer, resolve
from c4env.player.source import Source
from c4train.datasets.notation import typed_moves
from c4train.exporting.submission import check_same_moves, ntuple_submission
from c4train.exporting.web.forms import page_form
from c4train.exporting.web.page import page_of
from c4train.outputs import check_output
from c4train.proving.proofs import prove
from c4train.tables import Block, Report, bullets

_log = logging.getLogger("c4env")
_KAGGLE_MB = 100
_BROWSER = "a browser"
_SEARCHES = {
    "none": "It plays without search.",
    "clock": "It searches as far as Kaggle's clock allows.",
    "weights": "It has the network's state_dict alone: no mask, search or exceptions.",
    "own": "It is the source that the player gave.",
}


@dataclass(frozen=True, repr=False)
class Export(Report):
    player: str
    board: str
    file: str
    bytes: int
    needs: str  # the one library that runs the file
    search: str  # none, clock, own, weights, depth=N or effort=N
    proven_from: list[str]  # where a searching agent keeps to its proof
    claims: list[Claim]  # those that hold for the file
    other_claims: list[Claim]  # the rest of those that the checkpoint stores
    origin: Source

    def blocks(self) -> list[Block]:
        clock = "" if self.needs == _BROWSER else ", or until Kaggle's clock stops it"
        blocks: list[Block] = [
            f"Wrote {self.file} ({self.bytes / 2**20:.1f} MB): {self.player} on {self.board}. "
            f"It needs only {self.needs}.\n" + _SEARCHES.get(self.search, f"It searches to {self.search}{clock}.")
        ]
        if self.claims:
            unsearched = ", and doesn't search in these games" * (self.search == "none" or bool(self.proven_from))
            title = f"It keeps to its proof{unsearched}. Against every defence, it:"
            blocks.append(bullets(title, (in_words(claim.start, claim.goal) for claim in self.claims)))
        if self.other_claims:
            blocks.append(bullets("Not proven of the file, but only of the checkpoint, is that it:", self.other_claims))
        return blocks


@dataclass(frozen=True)
class _Order:
    """What is to be exported."""

    agent: Agent
    exceptions: Exceptions
    stored_claims: list[Claim]
    proven_from: str | Sequence[str] | None

    def notes(self) -> dict[str, Any]:
        """What a file says of its agent."""
        return {"player": self.agent.shared_name, "source": self.agent.source.shared().stored()}

    def unsearched_claims(self, values: NTupleValues) -> list[Claim]:
        """Those that a file keeps to, by not searching in a game that has passed through a claim's start.

        A depth that the spec names is what the file plays throughout, and then there are none.
        """
        known = {claim.start: claim for claim in self.stored_claims if claim.search == UNSEARCHED}
        if self.proven_from is None:
            return list(known.values()) if self.agent.options.get("depth", 1) == 1 else []
        wanted = dict.fromkeys(typed_moves(text, values.board) for text in as_list(self.proven_from))
        return [known.get(start) or self._proven_now(start, values) for start in wanted]

    def _proven_now(self, start: str, values: NTupleValues) -> Claim:
        for goal in ("win", "draw"):
            proof = prove(
                Repaired(DepthPlayer(values.board, values.network), values.board, self.exceptions), start, goal=goal
            )
            if proof.proven:
                return Claim.model_validate({"start": start, "goal": goal, "search": UNSEARCHED})
        fault = f"its proof reached the limit on {proof.limit}" if proof.limit else f"it loses {proof.counterexample}"
        stored = "; ".join(map(str, self.stored_claims))
        proven = f"What is proven is that it {stored}." if stored else "It has no stored claim."
        raise InputError(
            f"Without search, {self.agent.name} is not proven from {start or 'the empty board'}: {fault}. {proven} A "
            "file keeps only to proofs at depth=1: make one with `c4 prove PLAYER:depth=1 --from MOVES --repair FILE`."
        )


@dataclass(frozen=True)
class _File:
    data: bytes
    needs: str
    search: str = "none"
    claims: list[Claim] = field(default_factory=list)


def export(
    player: AnyPlayer,
    out: str | os.PathLike[str],
    *,
    proven_from: str | Sequence[str] | None = None,
    board: Board | str | None = None,
) -> Export:
    """Write a trained agent as one file that works without c4env.

    Args:
        out: FILE.html to play against, FILE.py for Kaggle's ConnectX, or for a network FILE.onnx or FILE.safetensors.
        proven_from: The starts, as move strings, from which an n-tuple agent is to play as proven. By default they
            are those of its stored claims. One that is not stored is proven now, or refused.

    >>> export("champion", "submission.py").needs
    'NumPy'
    """
    path, suffix = Path(out), Path(out).suffix.lower()
    if suffix not in EXPORTS:
        endings = ", ".join(f"FILE{ending}" for ending in EXPORTS)
        raise InputError(f"The ending of {shown(str(path))} names no form of export. Give one of {endings}.")
    agent = resolve(player, board)
    check_output(path, agent.files())
    bare, exceptions, stored = taken_apart(agent.player)
    form, (writers, takes) = portable_form(bare), EXPORTS[suffix]
    write = next((write for kind, write in writers.items() if isinstance(form, kind)), None)
    if (file := write and write(_Order(agent, exceptions, stored, proven_from), form)) is None:
        raise InputError(f"{shown(agent.name)} can't be exported as {suffix}. That takes, without noise: {takes}.")
    if proven_from and not file.claims:
        _log.warning("Only an n-tuple agent can keep to a proof, so this file has none.")
    if suffix == ".py" and (megabytes := len(file.data) / 10**6) > _KAGGLE_MB:
        message = (
            "The file has %.0f MB, and Kaggle's simulations take up to %d. Use a smaller network or fewer patterns."
        )
        _log.warning(message, megabytes, _KAGGLE_MB)
    with replacing(path) as stream:
        stream.write(file.data)
    return Export(
        player=agent.name,
        board=str(agent.board),
        file=str(path),
        bytes=len(file.data),
        needs=file.needs,
        search=file.search,
        proven_from=[claim.start for claim in file.claims if claim.search == UNSEARCHED and file.search != "none"],
        claims=file.claims,
        other_claims=[claim for claim in stored if claim not in file.claims],
        origin=agent.source,
    )


def _page(order: _Order, portable: Any) -> _File | None:
    """It has the agent's own search. So what was proven with that holds, unless it is to keep to other proofs."""
    if not (form := page_form(portable)):
        return None
    claims = claims_of(order.agent.player) if form.is_exact else []
    if form.values and (order.proven_from is not None or not claims):
        claims = order.unsearched_claims(form.values)
    search = next((f"{key}={value}" for key, value in form.search.items() if form.search != UNSEARCHED), "none")
    return _File(page_of(order.agent, form, claims).encode(), _BROWSER, search, claims)


def _ntuple_submission(order: _Order, values: NTupleValues) -> _File:
    limits, claims = {key: order.agent.options.get(key) for key in ("depth", "effort")}, order.unsearched_claims(values)
    search = "none" if limits["depth"] == 1 else next((f"{k}={v}" for k, v in limits.items() if v), "clock")
    settings = order.notes() | limits | {"proven_from": [claim.start for claim in claims]}
    return _File(
        ntuple_submission(values.board, values.network, order.exceptions, settings).encode(), "NumPy", search, claims
    )


def _neural_submission(order: _Order, form: NeuralForm) -> _File:
    """No claim holds for a network's file, since another program's rounding may tip a close choice."""
    from c4train.exporting.neural_files import neural_submission

    return _File(neural_submission(form.player, order.exceptions, order.notes()).encode(), "PyTorch")


def _onnx(order: _Order, form: NeuralForm) -> _File:
    require_extra("export", "onnx", "onnxscript")
    from c4train.exporting.neural_files import onnx_model

    return _File(onnx_model(form.player, order.exceptions, order.agent), "an ONNX runtime")


def _weights(order: _Order, form: NeuralForm) -> _File:
    return _File(
        weights_file(form.player.model.state(), form.player.board, order.agent.source), "safetensors", "weights"
    )


def _own_submission(order: _Order, source: str) -> _File | None:
    if order.exceptions:
        return None
    check_same_moves(source, taken_apart(order.agent.player)[0], order.agent.board)
    return _File(source.encode(), "what it imports", "own")


_NETWORKS = "a neural agent at depth=0 or depth=1"
# By a file's ending: who writes each kind of portable form, and which players have such a form.
EXPORTS: dict[str, tuple[dict[type, Callable[[_Order, Any], _File | None]], str]] = {
    ".html": (
        dict.fromkeys((NTupleValues, SequenceForm, NeuralForm), _page),
        "an ntuple agent such as `master`, with depth or effort; a sequence agent with no guide, or with tactical, "
        f"lines, weights or alphabeta; and {_NETWORKS} with a built-in network",
    ),
    ".py": (
        {NTupleValues: _ntuple_submission, NeuralForm: _neural_submission, str: _own_submission},
        f"an ntuple agent such as `master`, with depth or effort; {_NETWORKS}; and a player with a method portable()",
    ),
    ".onnx": ({NeuralForm: _onnx}, _NETWORKS),
    WEIGHTS: ({NeuralForm: _weights}, _NETWORKS),
}
