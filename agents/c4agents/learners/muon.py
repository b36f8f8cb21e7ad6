"""The optimiser: Muon for the hidden matrices, and AdamW for the rest.

PyTorch's own Muon works in bfloat16, which is very slow on the many laptop processors that lack it.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from c4env.kernels import Array

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        named = dict(network.named_parameters())
        self.matrices = [p for name, p in named.items() if p.ndim == 2 and not name.startswith("head")]
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        self.rest = [p for p in named.values() if all(p is not matrix for matrix in self.matrices)]
        self.adam = torch.optim.AdamW(self.rest, weight_decay=0, fused=True)
        self.weight_decay = weight_decay

    def descend(self, loss: Tensor, rate: float) -> None:
        for parameter in (*self.matrices, *self.rest):
            parameter.grad = None
        loss.backward()
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
                assert matrix.grad is not None
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(matrix.grad.lerp_(momentum, _MOMENTUM))
                scale = 0.2 * max(matrix.shape) ** 0.5  # as large as AdamW's step, so that one rate serves both
                matrix.mul_(1 - rate * self.weight_decay).sub_(direction, alpha=rate * scale)

    def state(self) -> dict[str, Array]:
        tensors = {f"muon/{i}": momentum for i, momentum in enumerate(self.momenta)}
        for i, moments in self.adam.state_dict()["state"].items():
            tensors |= {f"adam/{i}/{name}": tensor for name, tensor in moments.items()}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def load_state(self, state: Mapping[str, Array]) -> None:
        moments: dict[int, dict[str, Tensor]] = {}
        for name, array in state.items():
            method, index, *rest = name.split("/")
            if method == "muon":
                self.momenta[int(index)].copy_(torch.tensor(array))
            else:
                moments.setdefault(int(index), {})[rest[0]] = torch.tensor(array)
        self.adam.load_state_dict({**self.adam.state_dict(), "state": moments})


def _orthogonalised(matrix: Tensor) -> Tensor:
    """A matrix with the same singular vectors, and every singular value near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if tall else wide
