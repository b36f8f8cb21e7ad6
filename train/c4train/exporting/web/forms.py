"""A player's portable form as the scripts in `players/` take it."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from c4agents.learners.neural.hyperparameters import BUILT_IN, NETWORKS
from c4agents.learners.ntuple.values import NTupleForm, NTupleValues
from c4agents.learners.sequence.player import SequenceForm
from c4agents.portable import Form, NeuralForm
from c4agents.settings import SearchOptions
from c4agents.stored.repaired import Exceptions
from c4env.game.board import Board
from c4env.game.cell_arrays import words_of
from c4env.runtime.kernels import Array
from c4train.exporting.submission import ntuple_arrays


@dataclass(frozen=True)
class PageForm:
    board: Board
    what: str  # completes the sentence "It is ..."
    settings: dict[str, Any]  # with the `kind` that `agent.js` knows it by
    arrays: dict[str, Array]
    search: SearchOptions = field(default_factory=dict)  # empty for an agent that has no choice of searches
    values: NTupleValues | None = None  # those that the searches use
    is_exact: bool = True  # the page plays no move that the original wouldn't


def page_form(form: Form | None) -> PageForm | None:
    """None for one that the page has no script for."""
    match form:
        case NTupleForm():
            return _ntuple(form)
        case SequenceForm():
            return _sequence(form)
        case NeuralForm():
            return _neural(form.player)
    return None


def exception_arrays(exceptions: Exceptions) -> dict[str, Array]:
    keys, columns = _by_key(exceptions.keys, exceptions.columns)
    return {"exception_keys": keys, "exception_columns": columns}


def _ntuple(form: NTupleForm) -> PageForm:
    stored = ntuple_arrays(form.network)
    arrays = {name: stored[name].astype(np.int32) for name in ("origins", "steps", "threat_tables")}
    arrays |= {"entries": stored["entries"], "heads": stored["heads"].transpose(0, 2, 1)}
    what = "an n-tuple network: it has learned what many small patterns of discs are worth"
    settings = {"kind": "ntuple", "scale": stored["scale"]}
    return PageForm(form.board, what, settings, arrays, form.search, form)


def _sequence(form: SequenceForm) -> PageForm:
    keys, credits = _by_key(form.records["key"], form.records["weight"])
    settings = {
        "kind": "sequence",
        "guide": form.guide and asdict(form.guide),
        "bonus": form.bonus,
        "wariness": form.wariness and asdict(form.wariness),
    }
    what = "a sequence agent: it remembers which positions led to wins, and which to losses"
    return PageForm(form.board, what, settings, {"keys": keys, "credits": credits})


def _neural(player: Any) -> PageForm | None:
    """Another program's rounding may tip a close choice."""
    network, encoder = player.model.network, player.model.encoder
    name = {NETWORKS.find(name): name for name in BUILT_IN}.get(type(network))
    if name is None:
        return None
    settings = {key: getattr(player, key) for key in ("depth", "symmetric", "is_unaided", "has_action_values")}
    settings |= {key: getattr(encoder, key) for key in ("inputs", "mask", "flat")}
    settings |= {"kind": "neural", "network": name, "size": encoder.size()}
    arrays = {key: tensor.float().cpu().numpy() for key, tensor in network.state_dict().items()}
    what = f"a neural network of {sum(weights.numel() for weights in network.parameters()):,} weights"
    return PageForm(player.board, what, settings, arrays, is_exact=False)


def _by_key(keys: Array, values: Array) -> tuple[Array, Array]:
    """The keys in rising order, each as its bytes from the highest down, and their values."""
    words = words_of(keys)
    order = np.lexsort(words.T)
    return words[order, ::-1].astype(">u8", order="C").view(np.uint8), values[order]
