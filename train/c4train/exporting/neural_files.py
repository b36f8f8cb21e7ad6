"""A neural agent as an ONNX model, or as a submission that needs only PyTorch."""

import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

import torch
from torch import Tensor

from c4agents.learners.neural.player import NeuralPlayer
from c4agents.stored.repaired import Exceptions
from c4env.errors import InputError, described
from c4env.game.board import MAX_COLUMNS, Board
from c4env.player.agents import Agent
from c4train.exporting.graph import AgentGraph
from c4train.exporting.operations import as_source
from c4train.exporting.submission import submission, trial_positions

_OPSET = 18


def neural_submission(player: NeuralPlayer, exceptions: Exceptions, settings: Mapping[str, object]) -> str:
    """It is checked on other positions than its example, since it keeps only the branches that the example took."""
    graph, trials, file = AgentGraph(player, exceptions), _trial_observations(player.board), io.BytesIO()
    with _converting("plain operations"):
        source, weights = as_source(graph, trials[:1])
        names: dict[str, Any] = {"torch": torch}
        exec(source, names)
        for one in trials.split(1):
            _check_same(partial(names["model"], weights), graph, one)
    torch.save(weights, file)
    return submission(("neural",), "PyTorch", player.board, settings, file.getvalue(), generated=source)


def onnx_model(player: NeuralPlayer, exceptions: Exceptions, agent: Agent) -> bytes:
    graph, trials = AgentGraph(player, exceptions), _trial_observations(player.board)
    with _converting("ONNX"):
        program = torch.export.export(
            graph, (trials[: MAX_COLUMNS + 1],), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
        )
        _check_same(program.module(), graph, trials)
        converted = torch.onnx.export(
            program, input_names=["observations"], output_names=["scores"], opset_version=_OPSET, verbose=False
        )
        assert converted is not None
        model = converted.model_proto
    for end in (*model.graph.input, *model.graph.output):
        end.type.tensor_type.shape.dim[0].dim_param = "n"
    for part in (model.graph, *model.graph.node):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that made the file
    for key, value in ({"player": agent.shared_name, "board": str(player.board)} | agent.source.notes()).items():
        model.metadata_props.add(key=key, value=value.encode(errors="backslashreplace").decode())
    return model.SerializeToString()


@contextmanager
def _converting(form: str) -> Iterator[None]:
    """PyTorch's converters are talkative, and fail in many ways on a network that they can't follow."""
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    except Exception as error:
        raise InputError(
            f"PyTorch can't turn this network into {form}. Its forward must use tensor operations alone, with no "
            f"chance, and no `if` on its input's values or batch size. {described(error)}"
        ) from error
    finally:
        logging.disable(disabled)


def _check_same(converted: Callable[[Tensor], Tensor], graph: AgentGraph, trials: Tensor) -> None:
    if not torch.allclose(converted(trials), graph(trials), atol=1e-3):
        raise ValueError("the result scores some positions differently.")


def _trial_observations(board: Board) -> Tensor:
    return torch.from_numpy(trial_positions(board).observations())
