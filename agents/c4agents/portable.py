"""A player's portable form: what `c4 export` makes a file of. The player's member `portable()` gives it."""

from dataclasses import dataclass
from typing import Any

from c4agents.learners.ntuple.values import NTupleValues
from c4agents.learners.sequence.player import SequenceForm
from c4env.player.declarations import declared


@dataclass(frozen=True)
class NeuralForm:
    player: Any  # a `NeuralPlayer` of depth 0 or 1, whose module would load PyTorch


Form = NTupleValues | SequenceForm | NeuralForm | str  # the text is the source of a ConnectX submission


def portable_form(player: object) -> Form | None:
    make = declared(player, "portable")
    form = make() if callable(make) else None
    return form if isinstance(form, Form) else None
