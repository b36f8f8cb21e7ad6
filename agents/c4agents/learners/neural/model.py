"""A model is an encoder and a plain `nn.Module` on a device: positions go in, and a policy and values come out."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from c4agents.learner import TRAINING, DivergedError, State
from c4agents.learners.features import mirror
from c4agents.learners.neural.devices import CPU, CUDA, naming_memory, on_threads, seeded
from c4agents.learners.neural.encoder import Encoder
from c4agents.learners.neural.hyperparameters import BUILT_IN, NETWORKS, Hyperparameters
from c4env.errors import InputError, described, shown
from c4env.game.board import MAX_COLUMNS, Board
from c4env.game.positions import Positions
from c4env.registry import check_keywords
from c4env.runtime.kernels import Array
from c4env.runtime.threads import check_time

_MASKED = -1e9
_LEAST_AT_ONCE = 2048
_LEAST_BY_ONES = 64  # positions: with fewer, turning the weights round costs more than it saves (on one thread)
_MOST_LISTED = 40
_TRIAL_SIZE = MAX_COLUMNS + 1  # so that outputs with their axes swapped don't pass


@dataclass(frozen=True)
class Model:
    """The network is in evaluation mode, except while a learner descends."""

    encoder: Encoder
    network: nn.Module
    device: torch.device
    threads: int
    at_once: int  # the positions that it plays on in one call of the network
    dtype: torch.dtype = torch.float32  # of the network's weights

    @classmethod
    def untrained(cls, settings: Hyperparameters, board: Board, seed: int, device: torch.device) -> "Model":
        """The seed gives the same weights on every device."""
        flat = getattr(NETWORKS.find(settings.network), "takes_rows", False)
        encoder = Encoder(board, settings.inputs, settings.mask, flat)
        with seeded(seed), on_threads(settings.threads):
            network = _checked_network(settings, encoder)
        # Parts that stay in a CPU's cache; on a GPU, parts that fill it and need no more memory than an update.
        at_once = _LEAST_AT_ONCE if device == CPU else max(_LEAST_AT_ONCE, 4 * settings.batch)
        with naming_memory():
            return cls(encoder, network.to(device), device, settings.threads, at_once)

    def frozen(self, dtype: torch.dtype = torch.float32) -> "Model":
        with naming_memory():
            network = copy.deepcopy(self.network)
            return replace(self, network=network if dtype == self.dtype else network.to(dtype), dtype=dtype)

    def tensor(self, values: Array | Positions) -> Tensor:
        """On the device, without waiting for it. Positions go there packed, as `outputs` and `judge` take them."""
        pinned = self.device == CUDA
        if isinstance(values, Positions):
            return self.encoder.pack(values, pinned).to(self.device, non_blocking=pinned)
        tensor = torch.from_numpy(np.ascontiguousarray(values, np.float32 if values.dtype.kind == "f" else None))
        return (tensor.pin_memory() if pinned else tensor).to(self.device, non_blocking=pinned)

    def trial_inputs(self) -> Tensor:
        return _trial_inputs(self.encoder).to(self.device)

    def outputs(self, packed: Tensor) -> tuple[Tensor, Tensor]:
        """The network's logits, and its values before their tanh, as float32."""
        is_playing = torch.is_inference_mode_enabled() and packed.is_cpu and self.dtype == torch.float32
        by_ones = is_playing and getattr(self.network, "takes_ones", False) and len(packed) >= _LEAST_BY_ONES
        inputs = self.encoder.ones(packed) if by_ones else self.encoder.features(packed, self.dtype)
        logits, values = self.network(inputs)
        return logits.float(), values.float()

    def judge(self, packed: Tensor) -> tuple[Tensor, Tensor]:
        """The policy's log-probabilities, over the allowed moves alone, and the value before its tanh."""
        logits, values = self.outputs(packed)
        return logits.masked_fill(~self.encoder.allowed(packed), _MASKED).log_softmax(dim=1), values

    def action_values(self, packed: Tensor) -> Tensor:
        """Each move's value before its tanh: the position's, less how far its logit trails the best allowed one."""
        log_policy, values = self.judge(packed)
        best = log_policy.amax(dim=1, keepdim=True).detach()  # or else a greedy move could never lose its lead
        return values[:, None] + (log_policy - best).clamp(min=-30)

    @torch.inference_mode()
    def infer(self, positions: Positions, ask: Callable[[Tensor], Sequence[Tensor]]) -> list[Array]:
        """What `ask` makes of the packed positions, as float64 arrays.

        Nothing is fetched until the end, so the CPU packs each part while a GPU is at work on the one before.
        """
        parts = []
        with on_threads(self.threads), naming_memory():
            for start in range(0, max(1, len(positions)), self.at_once):
                check_time()
                parts.append(ask(self.tensor(positions[start : start + self.at_once])))
            return [_finite(torch.cat(each)) for each in zip(*parts, strict=True)]

    def policy(self, positions: Positions) -> tuple[Array, Array]:
        """`judge` as arrays, with values from -1 to 1."""
        log_policy, values = self.infer(positions, self.judge)
        return log_policy, np.tanh(values)

    def values(self, positions: Positions) -> Array:
        return self.infer(positions, lambda packed: [self.outputs(packed)[1].tanh()])[0]

    def symmetric_values(self, positions: Positions) -> Array:
        """The mean over a position and its mirror image."""
        return (self.values(positions) + self.values(mirror(positions))) / 2

    def check_finite(self, positions: Positions) -> None:
        """Weights that are finite but huge show in the output, and must not be saved either."""
        if not torch.stack([parameter.isfinite().all() for parameter in self.network.parameters()]).all():
            raise DivergedError("the network's weights are not finite")
        self.policy(positions)

    def state(self) -> dict[str, Array]:
        """The parameters, and the buffers such as batch norm's running means."""
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}

    def load_state(self, state: State) -> None:
        weights = {name: torch.tensor(array) for name, array in state.items() if not name.startswith(TRAINING)}
        stored, own = (
            {name: tuple(w.shape) for name, w in each.items()} for each in (weights, self.network.state_dict())
        )
        if faults := [
            f"'{name}' is {stored.get(name, 'missing')} in the file, and {own.get(name, 'missing')} in the network"
            for name in own | stored
            if stored.get(name) != own.get(name)
        ]:
            raise ValueError("; ".join(faults[:_MOST_LISTED]) + "; and more" * (len(faults) > _MOST_LISTED))
        self.network.load_state_dict(weights)


def _checked_network(settings: Hyperparameters, encoder: Encoder) -> nn.Module:
    """The network on the CPU, once it has answered a trial batch in the right shapes."""
    factory, board = NETWORKS.find(settings.network), encoder.board
    sized: dict[str, Any] = {"width": settings.width, "blocks": settings.blocks}
    options, inputs = sized if settings.network in BUILT_IN else settings.network_options, _trial_inputs(encoder)
    try:
        check_keywords(factory, 2, options)
        network = factory(board, encoder.size(), **options)
        if not isinstance(network, nn.Module):
            raise InputError(f"it must be a torch.nn.Module, not {shown(network)}.")
        with torch.no_grad():
            for batch in (inputs, inputs[:1]):  # a bare squeeze() goes wrong only on a batch of one
                _check_outputs(network.to(CPU).eval()(batch), len(batch), board)
    except InputError as error:
        raise InputError(f"The network '{settings.network}': {error}") from error
    except Exception as error:
        raise InputError(
            f"The network '{settings.network}', built with (board, planes={encoder.size()}) and given inputs of shape "
            f"{tuple(inputs.shape)}, failed with {described(error)}"
        ) from error
    return network


def _trial_inputs(encoder: Encoder) -> Tensor:
    return encoder.features(encoder.pack(Positions.from_moves(["1"] * _TRIAL_SIZE, encoder.board)))


def _check_outputs(outputs: Any, count: int, board: Board) -> None:
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    shapes = [tuple(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
    if shapes != [(count, board.columns), (count,)]:
        raise InputError(
            f"forward must return logits of shape (n, {board.columns}) and values of shape (n,), but for n = {count} "
            f"it gave {' and '.join(map(str, shapes))}."
        )


def _finite(tensor: Tensor) -> Array:
    array = tensor.cpu().numpy().astype(np.float64)
    if not np.isfinite(array).all():
        raise DivergedError("the network's output is not finite")
    return array
