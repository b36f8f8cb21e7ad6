"""The `neural` learner: a policy and value network, trained by the value-based method or by masked PPO."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from c4agents.learner import TRAINING, DivergedError, annealed
from c4agents.learners.exploring import SCORES, Explorer
from c4agents.learners.features import mirror
from c4agents.learners.muon import Optimiser
from c4agents.learners.network import NeuralPlayer, PolicyValueNetwork
from c4agents.learners.neural_settings import NeuralSettings
from c4agents.learners.returns import ESTIMATE, Samples, lambda_returns
from c4env.board import Board
from c4env.errors import InputError
from c4env.games import Games
from c4env.kernels import Array
from c4env.player import Player
from c4env.positions import Positions

_LOG_CHANCE = 2  # the PPO explorer's third note
_POLICY_TEMPERATURE = 0.1  # of the softmax over move values that the policy imitates
_POLICY_WEIGHT = 0.1  # small, since the value-based agent plays by its values
_OPTIMISER = f"{TRAINING}optimiser/"

Losses = dict[str, Tensor]  # "loss" is the one to descend


@dataclass(frozen=True)
class _PolicySampler:
    network: PolicyValueNetwork
    note_size: int = 3

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.think(positions, rng)[0]

    def think(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, Array]:
        log_chances, values = self.network.policy(positions)
        columns = (log_chances + rng.gumbel(size=log_chances.shape)).argmax(axis=1)
        return columns, np.stack([values, np.zeros_like(values), log_chances[np.arange(len(columns)), columns]], axis=1)


class NeuralLearner:
    def __init__(self, settings: NeuralSettings, board: Board, seed: int) -> None:
        self.settings, self.board, self.seed, self.games = settings, board, seed, 0
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = PolicyValueNetwork(board, settings.width, settings.blocks, settings.threads).to(
                _device(settings.device)
            )
        self.optimiser = Optimiser(self.network, settings.weight_decay)

    def explorer(self) -> Player:
        torch.set_num_threads(self.settings.threads)
        if self.settings.method == "ppo":
            return _PolicySampler(self.network)
        rank = NeuralPlayer(self.board, self.network, 1, symmetric=False).rank
        return Explorer(rank, self.settings.exploration, SCORES + self.board.columns)

    def player(self) -> Player:
        return self.searcher(0 if self.settings.method == "ppo" else 1)

    def searcher(self, depth: int) -> Player:
        return NeuralPlayer(self.board, copy.deepcopy(self.network), depth)

    def learn(self, games: Games) -> Mapping[str, float]:
        settings = self.settings
        torch.set_num_threads(settings.threads)
        rng = np.random.default_rng([self.seed, self.games])
        rate = settings.learning_rate * annealed(self.games, settings.anneal_games)
        samples = lambda_returns(games, settings.trace)
        notes, columns = samples.of(games.notes), samples.of(games.moves)
        ppo = settings.method == "ppo"
        usable = np.flatnonzero(~np.isnan(notes[:, ESTIMATE])) if ppo else np.arange(len(notes))
        logged: dict[str, list[float]] = defaultdict(list)
        for _ in range(settings.epochs if len(usable) else 0):
            for batch in np.array_split(rng.permutation(usable), max(1, round(len(usable) / settings.batch))):
                part = Samples._make(field[batch] for field in samples)
                losses = self._ppo(part, notes[batch], columns[batch]) if ppo else self._fit(part, notes[batch], rng)
                self.optimiser.descend(losses["loss"], rate)
                for name, value in losses.items():
                    logged[name].append(value.item())
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise DivergedError("the network's weights are not finite")
        # Weights that are finite but huge raise here, before they are saved.
        self.network.policy(samples.positions[:64])
        self.games += len(games)
        return {name: float(np.mean(values)) for name, values in logged.items()} | {"learning_rate": rate}

    def _fit(self, samples: Samples, notes: Array, rng: np.random.Generator) -> Losses:
        """Fit the value to the lambda-return, and the policy to the softmax of the moves' values."""
        flipped = rng.random(len(notes)) < 0.5
        scores = np.where(flipped[:, None], notes[:, : SCORES - 1 : -1], notes[:, SCORES:])
        log_chances, values = self.network.judge(mirror(samples.positions, flipped))
        # The opponent's moves have no scores, and so no target for the policy.
        wanted = (self.network.tensor(scores) / _POLICY_TEMPERATURE).softmax(dim=1).nan_to_num()
        policy_loss = -(wanted * log_chances.clamp(min=-30)).sum(dim=1).mean()
        value_loss = self._value_loss(values, samples.targets)
        loss = value_loss + _POLICY_WEIGHT * policy_loss
        return {"loss": loss, "value_loss": value_loss, "policy_loss": policy_loss, "entropy": _entropy(log_chances)}

    def _ppo(self, samples: Samples, notes: Array, columns: Array) -> Losses:
        """The clipped objective, with advantages from the lambda-return."""
        tensor, clip = self.network.tensor, self.settings.clip
        advantages = samples.outcomes - notes[:, ESTIMATE]
        gains = tensor((advantages - advantages.mean()) / (advantages.std() + 1e-6))
        log_chances, values = self.network.judge(samples.positions)
        taken = log_chances.gather(1, tensor(columns.astype(np.int64))[:, None])[:, 0]
        ratios = (taken - tensor(notes[:, _LOG_CHANCE])).exp()
        policy_loss = -torch.min(ratios * gains, ratios.clamp(1 - clip, 1 + clip) * gains).mean()
        value_loss, entropy = self._value_loss(values, samples.outcomes), _entropy(log_chances)
        loss = policy_loss + value_loss - self.settings.entropy * entropy
        return {"loss": loss, "value_loss": value_loss, "policy_loss": policy_loss, "entropy": entropy}

    def _value_loss(self, values: Tensor, targets: Array) -> Tensor:
        """Cross-entropy, with tanh(value) and the target read as chances of winning."""
        return binary_cross_entropy_with_logits(2 * values, self.network.tensor((targets + 1) / 2))

    def state(self) -> Mapping[str, Array]:
        state = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        state |= {_OPTIMISER + name: array for name, array in self.optimiser.state().items()}
        return state | {f"{TRAINING}games": np.array(self.games)}

    def load_state(self, state: Mapping[str, Array]) -> None:
        weights = {name: torch.tensor(array) for name, array in state.items() if not name.startswith(TRAINING)}
        if {n: w.shape for n, w in weights.items()} != {n: w.shape for n, w in self.network.state_dict().items()}:
            raise ValueError(f"expected a network of width {self.settings.width} with {self.settings.blocks} blocks")
        self.network.load_state_dict(weights)
        self.optimiser = Optimiser(self.network, self.settings.weight_decay)
        self.optimiser.load_state({n.removeprefix(_OPTIMISER): a for n, a in state.items() if n.startswith(_OPTIMISER)})
        self.games = int(state.get(f"{TRAINING}games", 0))


def _entropy(log_chances: Tensor) -> Tensor:
    return -(log_chances.exp() * log_chances).sum(dim=1).mean()


def _device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return torch.device("cuda" if present["cuda"] else "cpu")
    if not present[name]:
        raise InputError(f"learner.device is {name}, but PyTorch finds no such device. Use auto or cpu.")
    return torch.device(name)
