"""A replay buffer: the latest samples of a run, from which each round's are drawn."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field

from c4agents.learner import State
from c4agents.learners.neural.methods.method import Method
from c4agents.settings import Real, Whole
from c4env.runtime.kernels import Array

Layout = Mapping[str, tuple[DTypeLike, tuple[int, ...]]]  # the type and the shape of each part of one sample
Reuse = Annotated[Real, Field(gt=0, le=100)]


class ReplayOptions(Method.Options):
    replay: Annotated[Whole, Field(ge=1, le=20_000_000)] = 200_000
    reuse: Reuse = 2.0


class Replay:
    """Holds up to `size` samples. A new one then takes the place of the oldest."""

    def __init__(self, size: int, layout: Layout, seed: int) -> None:
        self._size, self._seed = size, seed
        self._parts = {name: np.zeros((size, *shape), dtype) for name, (dtype, shape) in layout.items()}
        self._added = 0  # in all

    def __len__(self) -> int:
        return min(self._added, self._size)

    def add(self, **parts: Array) -> None:
        count = len(next(iter(parts.values())))
        rows = np.arange(self._added, self._added + count)[-self._size :] % self._size
        for name, stored in self._parts.items():
            stored[rows] = parts[name][-self._size :]
        self._added += count

    def draw(self, count: int) -> dict[str, Array]:
        """Uniform, with repeats. The draw is seeded by the samples so far, so a checkpoint needs no generator."""
        rows = np.random.default_rng([self._seed, self._added, self._size]).integers(len(self), size=count)
        return {name: stored.take(rows, axis=0) for name, stored in self._parts.items()}

    def state(self) -> dict[str, Array]:
        return {name: stored[: len(self)] for name, stored in self._parts.items()} | {"added": np.array(self._added)}

    def load_state(self, state: State) -> None:
        """An empty `state` empties it."""
        self._added = int(state["added"]) if state else 0
        for name, stored in self._parts.items() if state else ():
            if state[name].shape != (len(self), *stored.shape[1:]):
                raise ValueError(f"the replay buffer's '{name}' is {state[name].shape}, for {len(self)} samples")
            stored[: len(self)] = state[name]
