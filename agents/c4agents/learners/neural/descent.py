"""Gradient descent on a round's samples, which every method shares.

Nothing is read back from the device before the round's end, so the CPU prepares each batch while a GPU is at work on
the one before.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from c4agents.learners.features import mirror, mirror_columns
from c4agents.learners.neural.cuda_graph import Replayed
from c4agents.learners.neural.devices import check_bfloat16, naming_memory, on_threads, seeded
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.method import Batch, Figures, Rows
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.optimiser import Optimiser
from c4env.errors import InputError, described, shown
from c4env.game.positions import Positions
from c4env.runtime.arrays import take
from c4env.runtime.kernels import Array

_SENT_AT_ONCE = 2**17  # samples


@dataclass(frozen=True)
class Task:
    """What to descend, and how the rows are served."""

    losses: Callable[[Model, Batch], Figures]
    mirrors: bool
    epochs: int


class Descent:
    def __init__(self, model: Model, settings: Hyperparameters, seed: int) -> None:
        self._model, self._settings = model, settings
        self._is_mixed = settings.precision == "bfloat16"
        if self._is_mixed:
            check_bfloat16(model.device)
        with seeded(seed, model.device), naming_memory():
            precision = torch.bfloat16 if self._is_mixed else None
            self._optimiser = Optimiser(
                model.network,
                model.trial_inputs(),
                settings.weight_decay,
                precision,
                settings.optimiser,
                settings.momentum,
            )
        self._replayed = Replayed()
        self._task: Task | None = None  # the one that it replays
        if self._is_mixed:
            self._try_precision()

    def playing_model(self) -> Model:
        """The model for a round's games. With mixed precision it is a copy in bfloat16."""
        return self._model.frozen(torch.bfloat16) if self._is_mixed else self._model

    def fit(self, task: Task, rows: Rows, rate: float, rng: np.random.Generator) -> dict[str, float]:
        """Returns the mean of each of the task's figures."""
        model, logged, update = self._model, [], partial(self._update, task)
        self._optimiser.set_rate(rate)
        if task != self._task:
            self._task, self._replayed = task, Replayed()
        with on_threads(model.threads), seeded(int(rng.spawn(1)[0].integers(2**63)), model.device), naming_memory():
            try:
                for batch, size in self._batches(task, rows, rng):
                    model.network.train(size > 1)  # batch norm can't train on one position
                    figures = self._replayed(update, batch) if self._settings.cuda_graph else update(batch)
                    logged.append(torch.stack(tuple(figures.values())))
            finally:
                model.network.eval()
            model.check_finite(rows["positions"][:64])
        return dict(zip(figures, torch.stack(logged).cpu().double().mean(dim=0).tolist(), strict=True))

    @torch.no_grad()
    def measure(self, task: Task, rows: Rows) -> dict[str, float]:
        """The same means, with no update."""
        model, count, means = self._model, len(rows["positions"]), dict[str, float]()
        with on_threads(model.threads), naming_memory():
            for start in range(0, count, model.at_once):
                batch = {name: model.tensor(each[start : start + model.at_once]) for name, each in rows.items()}
                for name, figure in task.losses(model, batch).items():
                    means[name] = means.get(name, 0) + figure.item() * len(batch["positions"]) / count
        return means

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

    def _batches(self, task: Task, rows: Rows, rng: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        """Each batch and its size. Several are prepared and sent at once, which is enough work for every core."""
        together = max(1, _SENT_AT_ONCE // self._settings.batch)
        for _ in range(task.epochs):
            batches = self._shuffled(len(rows["positions"]), rng)
            for start in range(0, len(batches), together):
                some = batches[start : start + together]
                chosen, sizes = _taken(rows, np.concatenate(some)), list(map(len, some))
                served = _half_mirrored(chosen, rng) if task.mirrors else chosen
                parts = {name: self._model.tensor(each).split(sizes) for name, each in served.items()}
                yield from (({name: each[i] for name, each in parts.items()}, size) for i, size in enumerate(sizes))

    def _shuffled(self, count: int, rng: np.random.Generator) -> list[Array]:
        """The rows of each batch. A graph needs one size, so for it a few rows are left out, or taken twice."""
        size, order = self._settings.batch, rng.permutation(count)
        batches = max(1, round(count / size))
        return np.array_split(np.resize(order, batches * size) if self._settings.cuda_graph else order, batches)

    def _update(self, task: Task, batch: Batch) -> Figures:
        device = self._model.device.type
        with torch.autocast(device, torch.bfloat16, cache_enabled=False) if self._is_mixed else nullcontext():
            figures = task.losses(self._model, batch)
        if (
            not isinstance(figures, dict)
            or "loss" not in figures
            or any(np.ndim(f) or not torch.is_tensor(f) for f in figures.values())
        ):
            raise InputError(
                f"A method's losses() must return a dict of scalar tensors with 'loss', not {shown(figures)}."
            )
        self._optimiser.descend(figures["loss"])
        return {name: figure.detach() for name, figure in figures.items()}


def _taken(rows: Rows, which: Array) -> Rows:
    return {
        name: Positions(each.board, take(each.bits, which)) if isinstance(each, Positions) else take(each, which)
        for name, each in rows.items()
    }


def _half_mirrored(rows: Rows, rng: np.random.Generator) -> Rows:
    columns, flipped = rows["positions"].board.columns, rng.random(len(rows["positions"])) < 0.5
    turned = dict(rows)
    for name, each in rows.items():
        if isinstance(each, Positions):
            turned[name] = mirror(each, flipped)
        elif name == "columns":
            turned[name] = np.where(flipped, columns - 1 - each, each)
        elif each.shape[1:] == (columns,):
            turned[name] = mirror_columns(each, flipped)
    return turned
