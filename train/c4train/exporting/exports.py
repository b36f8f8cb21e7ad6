"""`export`: which players can leave, in which form, and how the file then plays."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from c4agents.learners.ntuple.values import NTupleValues
from c4agents.origin import Origin, origin_of
from c4agents.portable import NeuralForm, portable_form
from c4agents.stored.checkpoint import WEIGHTS
from c4agents.stored.claims import Claim, claims_of, in_words
from c4agents.stored.repaired import Exceptions, taken_apart
from c4agents.stored.storage import replacing
from c4agents.stored.weights import weights_file
from c4env.errors import InputError, require_extra, shown
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.specs import Spec, make_players, player_name
from c4train.exporting.ntuple_file import ntuple_submission
from c4train.exporting.own_source import check_same_moves
from c4train.exporting.proven import UNSEARCHED, claims_from
from c4train.exporting.web.forms import PageForm, page_form
from c4train.exporting.web.page import page_of
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.outputs import check_output
from c4train.tables import Block, Report, bullets

_KAGGLE_MB = 100
_EXPORTABLE = (
    "These can be exported, without noise: `master`, `champion` and any ntuple run or checkpoint, as FILE.py; any "
    "neural one at depth=0 or depth=1, as FILE.py, FILE.onnx or FILE.safetensors; and a player of your own that "
    "has a method portable(), as FILE.py. FILE.html takes ntuple, sequence and neural agents."
)
_PAGES = (
    "A page takes, without noise: `master`, `champion` or any ntuple agent; a sequence agent with no guide, or with "
    "tactical, lines, weights or alphabeta; and a neural agent with a built-in network, at depth=0 or depth=1."
)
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
    origin: Origin

    def as_dict(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["origin"] = asdict(self.origin)
        return values | {name: [claim.model_dump() for claim in values[name]] for name in ("claims", "other_claims")}

    def rows(self) -> list[dict[str, Any]]:
        claims = {"claims": self.claims, "other_claims": self.other_claims}
        starts = {"proven_from": " ".join(moves or '""' for moves in self.proven_from)}
        values = {key: value for key, value in self.as_dict().items() if key != "origin"} | origin_cells(self.origin)
        return [values | starts | {name: "; ".join(map(str, each)) for name, each in claims.items()}]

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
        return [*blocks, *origin_blocks(self.origin)]


@dataclass(frozen=True)
class _File:
    data: bytes
    needs: str
    search: str = "none"
    claims: list[Claim] = field(default_factory=list)


def export(
    player: str | Player,
    out: str | os.PathLike[str],
    *,
    proven_from: str | Sequence[str] | None = None,
    board: Board | str | None = None,
) -> Export:
    """Write a trained agent as a page to play against (`.html`) or a Kaggle ConnectX submission (`.py`), or a neural
    one as `.onnx` or `.safetensors`.

    An n-tuple submission searches until Kaggle's clock stops it, or up to a `depth` or `effort` that the spec names.
    Where its checkpoint has claims that were proven without search, it plays as proven. `proven_from` names the starts
    of such claims instead, as move strings. One that is not stored is proven now, or refused.
    """
    path, name = Path(out), player_name(player)
    suffix = path.suffix.lower()
    if suffix not in (".html", ".py", ".onnx", WEIGHTS):
        raise InputError(
            f"The ending of {shown(str(path))} names no form of export. Give a FILE.html, FILE.py, FILE.onnx or "
            "FILE.safetensors."
        )
    check_output(path, [player])
    board, (agent,) = make_players([player], board)
    bare, exceptions, stored = taken_apart(agent)
    match portable_form(bare), suffix:
        case portable, ".html":
            if not (page := page_form(portable)):
                raise InputError(f"{shown(name)} can't be exported as .html. {_PAGES}")
            file, board = _page_file(player, agent, page, proven_from), page.board
        case NTupleValues() as values, ".py":
            file = _ntuple_file(player, values, exceptions, stored, proven_from)
            board = values.board
        case NeuralForm() as form, ".safetensors":
            board = form.player.board
            file = _File(
                weights_file(form.player.model.state(), board, origin_of(agent).data), "safetensors", "weights"
            )
        case NeuralForm() as form, _:
            file, board = _neural_file(form, exceptions, name, suffix), form.player.board
        case str() as source, ".py" if not exceptions:
            check_same_moves(source, bare, board)
            file = _File(source.encode(), "what it imports", "own")
        case _:
            raise InputError(f"{shown(name)} can't be exported as {suffix}. {_EXPORTABLE}")
    if proven_from and not file.claims:
        logging.getLogger("c4env").warning("Only an n-tuple agent can keep to a proof, so this file has none.")
    if suffix == ".py" and len(file.data) > _KAGGLE_MB * 10**6:
        logging.getLogger("c4env").warning(
            "The file has %.0f MB, and Kaggle's simulations take up to %d. Use a smaller network or fewer patterns.",
            len(file.data) / 10**6,
            _KAGGLE_MB,
        )
    with replacing(path) as stream:
        stream.write(file.data)
    starts = [] if file.search == "none" else [claim.start for claim in file.claims if claim.search == UNSEARCHED]
    others = [claim for claim in stored if claim not in file.claims]
    return Export(
        name,
        str(board),
        str(path),
        len(file.data),
        file.needs,
        file.search,
        starts,
        file.claims,
        others,
        origin_of(agent),
    )


def _page_file(player: str | Player, agent: Player, form: PageForm, proven_from: str | Sequence[str] | None) -> _File:
    """It has the agent's own search. So what was proven with that holds, unless it is to keep to other proofs."""
    _, exceptions, stored = taken_apart(agent)
    claims = claims_of(agent) if form.is_exact else []
    if form.values and (proven_from is not None or not claims):
        claims = _kept_claims(player, form.values, exceptions, stored, proven_from)
    search = next((f"{key}={value}" for key, value in form.search.items() if form.search != UNSEARCHED), "none")
    return _File(page_of(player, agent, form, claims).encode(), _BROWSER, search, claims)


def _ntuple_file(
    player: str | Player,
    values: NTupleValues,
    exceptions: Exceptions,
    stored: list[Claim],
    proven_from: str | Sequence[str] | None,
) -> _File:
    limits, claims = _named_limits(player), _kept_claims(player, values, exceptions, stored, proven_from)
    search = "none" if limits["depth"] == 1 else next((f"{k}={v}" for k, v in limits.items() if v), "clock")
    settings = {"player": player_name(player), **limits, "proven_from": [claim.start for claim in claims]}
    return _File(
        ntuple_submission(values.board, values.network, exceptions, settings).encode(), "NumPy", search, claims
    )


def _named_limits(player: str | Player) -> dict[str, Any]:
    options = Spec.parse(player).options if isinstance(player, str) else {}
    return {key: options.get(key) for key in ("depth", "effort")}


def _kept_claims(
    player: str | Player,
    values: NTupleValues,
    exceptions: Exceptions,
    stored: list[Claim],
    proven_from: str | Sequence[str] | None,
) -> list[Claim]:
    """A search that the spec names is what the file plays throughout, but an effort leaves a shipped agent's proofs."""
    if proven_from is not None:
        return claims_from(proven_from, player_name(player), values, exceptions, stored)
    limits, is_shipped = _named_limits(player), isinstance(player, str) and Spec.parse(player).kind == "name"
    searches_throughout = (limits["depth"] or 1) > 1 or (limits["effort"] and not is_shipped)
    return [] if searches_throughout else [claim for claim in stored if claim.search == UNSEARCHED]


def _neural_file(form: NeuralForm, exceptions: Exceptions, name: str, suffix: str) -> _File:
    """No claim holds for it, since another program's rounding may tip a close choice."""
    from c4train.exporting.neural_files import neural_submission, onnx_model

    if suffix == ".py":
        return _File(neural_submission(form.player, exceptions, {"player": name}).encode(), "PyTorch")
    require_extra("export", "onnx", "onnxscript")
    return _File(onnx_model(form.player, exceptions, name), "an ONNX runtime")
