"""The optimiser: PyTorch's own or, by default, Muon for hidden dense layers and convolutions and Adam for the rest.

Muon moves a matrix equally far in all its directions, which suits neither a last layer nor an embedding.
PyTorch's own Muon works in bfloat16, which is very slow on the many laptop processors that lack it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from c4agents.learners.neural.hyperparameters import OptimiserName
from c4env.errors import InputError
from c4env.runtime.kernels import Array

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    """`trial` is any batch of inputs for the network, by which its last layers are found.

    Muon computes in `precision`, and by default in that of the weights.
    """

    def __init__(
        self,
        network: nn.Module,
        trial: Tensor,
        weight_decay: float,
        precision: torch.dtype | None = None,
        name: OptimiserName = "muon",
        momentum: float = 0.9,
    ) -> None:
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        if not trained:
            raise InputError("The network has no parameters to train.")
        hidden = _hidden_weights(network, trial) if name == "muon" else set()
        self.matrices = [parameter for parameter in trained if parameter in hidden]
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        self.rest = [parameter for parameter in trained if parameter not in hidden]
        self.weight_decay, self.precision, self.momentum = weight_decay, precision, momentum
        device = trial.device.type
        self.rate = torch.zeros((), dtype=trained[0].dtype, device=trial.device)  # a CUDA graph reads it at each replay
        fused = device != "mps"  # which has no fused AdamW in PyTorch 2.4
        groups, decay = [{"params": self.rest}], weight_decay if name in ("adamw", "sgd") else 0
        self.plain: torch.optim.Optimizer
        if name == "sgd":
            self.plain = torch.optim.SGD(groups, momentum=momentum, weight_decay=decay, fused=device == "cuda")
        else:
            self.plain = torch.optim.AdamW(
                groups, betas=(momentum, 0.999), weight_decay=decay, fused=fused, capturable=device == "cuda"
            )

    def set_rate(self, rate: float) -> None:
        self.rate.fill_(rate)
        self.plain.param_groups[0]["lr"] = self.rate if self.rate.is_cuda else rate

    def descend(self, loss: Tensor) -> None:
        for parameter in (*self.matrices, *self.rest):
            parameter.grad = None
        loss.backward()
        self.plain.step()
        alike = defaultdict(list)
        for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
            if matrix.grad is not None:  # or else the loss doesn't depend on it
                alike[matrix.shape].append((matrix, matrix.grad, momentum))
        for group in alike.values():
            self._muon(*zip(*group, strict=True))

    @torch.no_grad()
    def _muon(self, matrices: Sequence[Tensor], gradients: Sequence[Tensor], momenta: Sequence[Tensor]) -> None:
        """Matrices of one shape go through the costly part as one stack."""
        for gradient, momentum in zip(gradients, momenta, strict=True):
            gradient.lerp_(momentum.lerp_(gradient, 1 - self.momentum), self.momentum)
        directions = _orthogonalised(torch.stack(tuple(gradients)).flatten(2).to(self.precision or self.rate.dtype))
        scale = 0.2 * max(directions.shape[1:]) ** 0.5  # as large as AdamW's step, so that one rate serves both
        kept = 1 - self.rate * self.weight_decay
        for matrix, direction in zip(matrices, directions, strict=True):
            matrix.mul_(kept).addcmul_(direction.reshape(matrix.shape), self.rate, value=-scale)

    def state(self) -> dict[str, Array]:
        tensors = {f"muon/{i}": momentum for i, momentum in enumerate(self.momenta)}
        for i, moments in self.plain.state_dict()["state"].items():
            tensors |= {f"adam/{i}/{name}": tensor for name, tensor in moments.items() if tensor is not None}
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
        self.plain.load_state_dict({**self.plain.state_dict(), "state": moments})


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


def _orthogonalised(stack: Tensor) -> Tensor:
    """Matrices with the same singular vectors, and every singular value near 1."""
    tall = stack.shape[1] > stack.shape[2]
    wide = (stack.mT if tall else stack) / (stack.norm(dim=(1, 2), keepdim=True) + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.mT if tall else wide
