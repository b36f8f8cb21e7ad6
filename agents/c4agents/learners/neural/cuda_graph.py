"""Records an update's hundreds of GPU calls once, as a CUDA graph, and then launches them all with one."""

from collections.abc import Callable

import torch

from c4agents.learners.neural.devices import naming_memory
from c4agents.learners.neural.methods.method import Batch, Figures
from c4env.errors import InputError, described

_WARM_UP = 3  # plain calls, in which the optimiser and the GPU's libraries make what they keep


class Replayed:
    """Calls the same `update` on batches of one shape. A graph reads and writes fixed tensors, so each batch is copied
    into the first, and the figures last until the next call. Without CUDA the update is simply called again.
    """

    def __init__(self) -> None:
        self._batch: Batch = {}
        self._figures: Figures = {}
        self._graph: torch.cuda.CUDAGraph | None = None
        self._stream: torch.cuda.Stream | None = None
        self._calls = 0

    def __call__(self, update: Callable[[Batch], Figures], batch: Batch) -> Figures:
        self._batch = self._batch or {name: torch.empty_like(tensor) for name, tensor in batch.items()}
        for name, tensor in batch.items():
            self._batch[name].copy_(tensor)
        self._calls += 1
        if not _is_on_gpu(batch):
            return update(self._batch)
        self._stream = self._stream or torch.cuda.Stream()
        if self._calls <= _WARM_UP:
            return self._warmed_up(update, self._stream)
        self._graph = self._graph or self._recorded(update)
        self._graph.replay()
        return self._figures

    def _warmed_up(self, update: Callable[[Batch], Figures], stream: torch.cuda.Stream) -> Figures:
        """On the side stream that will record it, as PyTorch asks."""
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            figures = update(self._batch)
        torch.cuda.current_stream().wait_stream(stream)
        return figures

    def _recorded(self, update: Callable[[Batch], Figures]) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        try:
            with naming_memory(), torch.cuda.graph(graph, stream=self._stream):
                self._figures = update(self._batch)
        except RuntimeError as error:
            raise InputError(
                "The update can't be recorded as a CUDA graph, as happens when a network reads a tensor's value or "
                f"copies one from the CPU. Set learner.cuda_graph=false. PyTorch said: {described(error)}"
            ) from error
        return graph


def _is_on_gpu(batch: Batch) -> bool:
    return all(tensor.is_cuda for tensor in batch.values())
