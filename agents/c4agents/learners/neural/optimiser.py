"""The optimiser: Muon for the weights of hidden dense layers and convolutions, and AdamW for the rest.

Muon moves a matrix equally far in all its directions, which suits neither a last layer nor an embedding.
PyTorch's own Muon works in bfloat16, which is very slow on the many laptop processors that lack it.
"""

from collections.abc import Mapping
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from c4env.errors import InputError
from c4env.kernels import Array

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    """`trial` is any batch of inputs for the network, by which its last layers are found."""

    def __init__(self, network: nn.Module, trial: Tensor, weight_decay: float) -> None:
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        if not trained:
            raise InputError("The network has no parameters to train.")
        hidden = _hidden_weights(network, trial)
        self.matrices = [parameter for parameter in trained if parameter in hidden]
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        self.rest = [parameter for parameter in trained if parameter not in hidden]
        fused = trial.device.type != "mps"  # which has no fused AdamW in PyTorch 2.4
        self.adam = torch.optim.AdamW([{"params": self.rest}], weight_decay=0, fused=fused)
        self.weight_decay = weight_decay

    def descend(self, loss: Tensor, rate: float) -> None:
        for parameter in (*self.matrices, *self.rest):
            parameter.grad = None
        loss.backward()
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
                if matrix.grad is None:  # the loss doesn't depend on it
                    continue
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(matrix.grad.lerp_(momentum, _MOMENTUM).flatten(1))
                scale = 0.2 * max(direction.shape) ** 0.5  # as large as AdamW's step, so that one rate serves both
                matrix.mul_(1 - rate * self.weight_decay).sub_(direction.reshape(matrix.shape), alpha=rate * scale)

    def state(self) -> dict[str, Array]:
        tensors = {f"muon/{i}": momentum for i, momentum in enumerate(self.momenta)}
        for i, moments in self.adam.state_dict()["state"].items():
            tensors |= {f"adam/{i}/{name}": tensor for name, tensor in moments.items()}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def load_state(self, state: Mapping[str, Array]) -> None:
        """What `state` lacks starts afresh."""
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        moments: dict[int, dict[str, Tensor]] = {}
        for name, array in state.items():
            method, index, *rest = name.split("/")
            if method == "muon":
                self.momenta[int(index)].copy_(torch.tensor(array))
            else:
                moments.setdefault(int(index), {})[rest[0]] = torch.tensor(array)
        self.adam.load_state_dict({**self.adam.state_dict(), "state": moments})


def _hidden_weights(network: nn.Module, trial: Tensor) -> set[Tensor]:
    """With every layer cut off from its input, a gradient from the outputs reaches only the last layers."""
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d)]
    with ExitStack() as hooks, torch.enable_grad():
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(lambda _, inputs: tuple(x.detach() for x in inputs)))
        total = torch.stack([output.sum() for output in network(trial)]).sum()
        if total.requires_grad:
            total.backward()
    hidden: set[Tensor] = {
        weight for layer in layers for weight in layer.parameters() if weight.ndim > 1 and weight.grad is None
    }
    network.zero_grad()
    return hidden


def _orthogonalised(matrix: Tensor) -> Tensor:
    """A matrix with the same singular vectors, and every singular value near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if tall else wide
