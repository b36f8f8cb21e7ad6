"""The `neural` learner's settings that every method has, and the networks that they can name."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from c4agents.bots.scoring import Mask
from c4agents.learner import LearnerSettings
from c4agents.learners.features import Inputs
from c4agents.learners.schedule import AnnealGames
from c4agents.settings import Real, Share, Whole, lower_case
from c4env.errors import InputError
from c4env.registry import Part, Registry

NETWORKS = Registry("network", "c4env.networks")
BUILT_IN = ("gated", "mlp", "conv")  # their size is set by `width` and `blocks`

Device = Literal["auto", "cpu", "cuda", "mps"]
OptimiserName = Literal["muon", "adamw", "adam", "sgd"]
Keywords = Annotated[dict[str, JsonValue], BeforeValidator(lambda given: given or {})]
_AnyCase = BeforeValidator(lower_case)


def register_network(name: str) -> Callable[[Part], Part]:
    """A decorator that lets `learner.network` name a `torch.nn.Module`.

    It is built as `Module(board, planes, **network_options)`. Its `forward` takes floats of shape
    (n, planes, rows, columns), and returns logits (n, columns) and values (n,), which c4env passes through tanh.
    """
    return NETWORKS.decorator(name)


class Hyperparameters(LearnerSettings):
    kind: str = "neural"
    method: Annotated[str, _AnyCase] = "value"
    method_options: Keywords = Field(default_factory=dict)
    network: Annotated[str, _AnyCase] = "gated"
    network_options: Keywords = Field(default_factory=dict)
    inputs: Annotated[Inputs, _AnyCase] = "threats"
    mask: Annotated[Mask, _AnyCase] = "sensible"
    width: Annotated[Whole, Field(ge=4, le=2048)] = 128
    blocks: Annotated[Whole, Field(ge=0, le=16)] = 1
    device: Annotated[Device, _AnyCase] = "auto"
    precision: Annotated[Literal["float32", "bfloat16"], _AnyCase] = "float32"
    cuda_graph: bool = False
    threads: Annotated[Whole, Field(ge=1, le=256)] = 2
    optimiser: Annotated[OptimiserName, _AnyCase] = "muon"
    momentum: Annotated[Real, Field(ge=0, lt=1)] = 0.9
    learning_rate: Annotated[Real, Field(gt=0)] = 6e-3
    anneal_games: AnnealGames = "auto"
    weight_decay: Share = 0.05
    batch: Annotated[Whole, Field(ge=2, le=65_536)] = 2048
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 1

    machine_settings: ClassVar[frozenset[str]] = frozenset({"device"})

    @model_validator(mode="after")
    def _options_have_a_taker(self) -> "Hyperparameters":
        if self.network in BUILT_IN and self.network_options:
            raise InputError(f"network_options is for a network of your own. Size {self.network} by width and blocks.")
        return self
