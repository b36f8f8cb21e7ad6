"""The values that the `neural` learner's parts read, and the networks that they can name."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from c4agents.claims import SearchOptions
from c4agents.learner import LearnerSettings
from c4agents.learners.features import Inputs
from c4agents.learners.masks import Mask
from c4agents.learners.schedule import AnnealGames
from c4agents.settings import GameCount, Real, Share, Whole, lower_case
from c4env.errors import InputError
from c4env.registry import Part, Registry

NETWORKS = Registry("network", "c4env.networks")
BUILT_IN = ("mlp", "conv")  # their size is set by `width` and `blocks`

Device = Literal["auto", "cpu", "cuda", "mps"]
_AnyCase = BeforeValidator(lower_case)


def register_network(name: str) -> Callable[[Part], Part]:
    """A decorator that lets `learner.network` name a `torch.nn.Module`.

    It is built as `Module(board, planes, **network_options)`. Its `forward` takes floats of shape
    (n, planes, rows, columns), and returns logits (n, columns) and values (n,), which c4env passes through tanh.
    """
    return NETWORKS.decorator(name)


class Hyperparameters(LearnerSettings):
    kind: str = "neural"
    method: Annotated[Literal["value", "ppo", "dqn", "alphazero"], _AnyCase] = "value"
    network: Annotated[str, _AnyCase] = "mlp"
    network_options: Annotated[dict[str, JsonValue], BeforeValidator(lambda given: given or {})] = Field(
        default_factory=dict
    )
    inputs: Annotated[Inputs, _AnyCase] = "threats"
    mask: Annotated[Mask, _AnyCase] = "sensible"
    width: Annotated[Whole, Field(ge=4, le=2048)] = 128
    blocks: Annotated[Whole, Field(ge=0, le=16)] = 2
    device: Annotated[Device, _AnyCase] = "auto"
    precision: Annotated[Literal["float32", "bfloat16"], _AnyCase] = "float32"
    cuda_graph: bool = False
    threads: Annotated[Whole, Field(ge=1, le=256)] = 2
    learning_rate: Annotated[Real, Field(gt=0)] = 6e-3
    anneal_games: AnnealGames = 1_000_000
    weight_decay: Share = 0.01
    batch: Annotated[Whole, Field(ge=2, le=65_536)] = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
    trace: Share = 0.65
    exploration: Share = 0.05  # value and dqn
    clip: Share = 0.2  # ppo only
    entropy: Share = 0.01  # ppo only
    replay: Annotated[Whole, Field(ge=1, le=20_000_000)] = 200_000  # dqn and alphazero
    reuse: Annotated[Real, Field(gt=0, le=100)] = 2.0  # dqn and alphazero
    discount: Share = 0.98  # dqn only
    n_step: Annotated[Whole, Field(ge=1, le=64)] = 1  # dqn only
    exploration_games: GameCount = 20_000  # dqn only
    target_games: GameCount = 2000  # dqn only
    simulations: Annotated[Whole, Field(ge=2, le=10_000)] = 16  # alphazero only

    machine_settings: ClassVar[frozenset[str]] = frozenset({"device"})

    def default_search(self) -> SearchOptions:
        """`value` plays by the values of the next positions, and the rest by their logits."""
        return {"depth": 1 if self.method == "value" else 0}

    @model_validator(mode="after")
    def _options_have_a_taker(self) -> "Hyperparameters":
        if self.network in BUILT_IN and self.network_options:
            raise InputError(f"network_options is for a network of your own. Size {self.network} by width and blocks.")
        return self
