"""Gradient descent on a round's samples, which every objective shares.

Nothing is read back from the device before the round's end, so the CPU prepares each batch while a GPU is at work on
the one before.
"""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext

import numpy as np
import torch

from c4agents.learners.neural.cuda_graph import Replayed
from c4agents.learners.neural.devices import check_bfloat16, naming_memory, seeded
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.objective import Batch, Figures, Objective
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.optimiser import Optimiser
from c4agents.learners.returns import Samples
from c4env.errors import InputError, described
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

_SENT_AT_ONCE = 2**17  # samples


class Descent:
    def __init__(self, model: Model, objective: Objective, settings: Hyperparameters, seed: int) -> None:
        self._model, self._objective, self._settings = model, objective, settings
        self._is_mixed = settings.precision == "bfloat16"
        if self._is_mixed:
            check_bfloat16(model.device)
        with seeded(seed, model.device), naming_memory():
            precision = torch.bfloat16 if self._is_mixed else None
            self._optimiser = Optimiser(model.network, model.trial_inputs(), settings.weight_decay, precision)
        self._replayed = Replayed()
        if self._is_mixed:
            self._try_precision()

    def playing_model(self) -> Model:
        """The model for a round's games. With mixed precision it is a copy in bfloat16."""
        return self._model.frozen(torch.bfloat16) if self._is_mixed else self._model

    def fit(self, samples: Samples, rate: float, rng: np.random.Generator) -> dict[str, float]:
        """Returns the mean of each of the objective's figures."""
        model, logged = self._model, []
        self._optimiser.set_rate(rate)
        with seeded(int(rng.spawn(1)[0].integers(2**63)), model.device), naming_memory():
            try:
                for batch, size in self._batches(samples, rng):
                    model.network.train(size > 1)  # batch norm can't train on one position
                    figures = self._replayed(self._update, batch) if self._settings.cuda_graph else self._update(batch)
                    logged.append(torch.stack(tuple(figures.values())))
            finally:
                model.network.eval()
        return dict(zip(figures, torch.stack(logged).cpu().double().mean(dim=0).tolist(), strict=True))

    def state(self) -> dict[str, Array]:
        return self._optimiser.state()

    def load_state(self, state: Mapping[str, Array]) -> None:
        self._optimiser.load_state(state)
        self._replayed = Replayed()  # the old graph would go on with the old tensors

    def _try_precision(self) -> None:
        try:
            self.playing_model().policy(Positions.from_moves([""], self._model.encoder.board))
        except RuntimeError as error:
            raise InputError(
                f"The network '{self._settings.network}' doesn't run in {self._settings.precision}: {described(error)}"
            ) from error

    def _batches(self, samples: Samples, rng: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        """Each batch and its size. Several are prepared and sent at once, which is enough work for every core."""
        together = max(1, _SENT_AT_ONCE // self._settings.batch)
        for _ in range(self._settings.epochs):
            batches = self._shuffled(len(samples), rng)
            for start in range(0, len(batches), together):
                some = batches[start : start + together]
                arrays, sizes = self._objective.arrays(samples[np.concatenate(some)], rng), list(map(len, some))
                parts = {name: self._model.tensor(each).split(sizes) for name, each in arrays.items()}
                yield from (({name: each[i] for name, each in parts.items()}, size) for i, size in enumerate(sizes))

    def _shuffled(self, count: int, rng: np.random.Generator) -> list[Array]:
        """The rows of each batch. A graph needs one size, so for it a few rows are left out, or taken twice."""
        size, order = self._settings.batch, rng.permutation(count)
        batches = max(1, round(count / size))
        return np.array_split(np.resize(order, batches * size) if self._settings.cuda_graph else order, batches)

    def _update(self, batch: Batch) -> Figures:
        device = self._model.device.type
        with torch.autocast(device, torch.bfloat16, cache_enabled=False) if self._is_mixed else nullcontext():
            figures = self._objective.losses(self._model, batch)
        self._optimiser.descend(figures["loss"])
        return {name: figure.detach() for name, figure in figures.items()}
