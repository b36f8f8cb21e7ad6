"""A network's computation as Python source, one of PyTorch's operations a line. It needs none of the network's code."""

import operator
from typing import Any

import torch
from torch import Tensor, fx, nn


def as_source(module: nn.Module, example: Tensor) -> tuple[str, list[Tensor]]:
    """The function `model(weights, observations)` for inputs of the example's shape, and those weights."""
    with torch.no_grad():
        program = torch.export.export(module, (example,), strict=False).run_decompositions({})
    stored: dict[Any, Any] = {**program.state_dict, **program.constants}
    targets = {spec.arg.name: spec.target for spec in program.graph_signature.input_specs}
    (output,) = program.graph_signature.user_outputs
    lines: list[str] = []
    weights: list[Tensor] = []
    for node in program.graph.nodes:
        if node.op == "placeholder" and targets[node.name] is None:
            lines.append(f"{_text(node)} = observations")
        elif node.op == "placeholder" and node.users:
            lines.append(f"{_text(node)} = weights[{len(weights)}]")
            weights.append(stored[targets[node.name]].detach().clone())
        elif node.op == "call_function" and node.users:
            lines.append(f"{_text(node)} = {_call(node)}")
    body = "".join(f"    {line}\n" for line in [*lines, f"return _{output}"])
    return f"def model(weights, observations):\n{body}", weights


def _call(node: fx.Node) -> str:
    arguments = [*map(_text, node.args), *(f"{name}={_text(value)}" for name, value in node.kwargs.items())]
    if node.target is operator.getitem:
        return "{}[{}]".format(*arguments)
    if not str(node.target).startswith("aten."):
        raise ValueError(f"{node.target} is not one of PyTorch's own operations.")
    return f"torch.ops.{node.target}({', '.join(arguments)})"


def _text(value: Any) -> str:
    match value:
        case fx.Node():
            return f"_{value.name}"
        case list() | tuple():
            return f"[{', '.join(map(_text, value))}]"
        case torch.device():
            return 'torch.device("cpu")'
        case float() if not abs(value) < float("inf"):
            return f'float("{value}")'
    return ascii(value)
