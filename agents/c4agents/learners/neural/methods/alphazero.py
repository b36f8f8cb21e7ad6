"""`method: alphazero`. A tree search plays each move, and the network learns the search's policy and the results."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from c4agents.learner import State
from c4agents.learners.features import mirror, mirror_columns
from c4agents.learners.masks import is_sensible
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.objective import Arrays, Batch, Figures, entropy, value_loss
from c4agents.learners.neural.methods.replay import Layout, Replay
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.search.forest import Forest, parts
from c4agents.learners.neural.search.gumbel import improve
from c4agents.learners.returns import Samples, lambda_returns
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array

_POLICY_WEIGHT = 0.1  # small, since a long search gains more from good values than from a good policy


@dataclass(frozen=True)
class _Searcher:
    """Its only exploration is the search's noise."""

    model: Model
    simulations: int

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.choose_with_notes(positions, rng)[0]

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        simulations, foresight = self.simulations, is_sensible(self.model.encoder.mask)
        found = [
            improve(Forest(positions[part], self.model.policy, simulations, foresight), simulations, rng)
            for part in parts(positions, simulations)
        ]
        columns, policy, estimates = map(np.concatenate, zip(*found, strict=True))
        return columns, {"estimate": estimates, "policy": policy}


class AlphaZeroObjective:
    def __init__(self, settings: Hyperparameters, board: Board, seed: int) -> None:
        self.settings = settings
        layout: Layout = {
            "bits": (np.int64, (2,)),
            "targets": (np.float32, ()),
            "policy": (np.float16, (board.columns,)),
        }
        self.replay = Replay(settings.replay, layout, seed)

    def explorer(self, model: Model) -> Player:
        return _Searcher(model, self.settings.simulations)

    def samples(self, games: Games) -> Samples:
        """Store the positions of both sides, and draw `reuse` times as many from the buffer.

        A value's target is the lambda-return of the searches' values, which with `trace: 1` is the game's result.
        A bot's move has no search behind it, so its policy is all zeros and teaches nothing.
        """
        new = lambda_returns(games, self.settings.trace, self.settings.mask)
        new = new[new.columns >= 0]  # the search needs no value for a finished game
        policy = new.notes.get("policy", np.zeros((len(new), games.board.columns)))
        self.replay.add(bits=new.positions.bits, targets=new.targets, policy=np.nan_to_num(policy))

        drawn = self.replay.draw(math.ceil(self.settings.reuse * len(new)))
        targets, policy = drawn["targets"], drawn["policy"].astype(np.float32)
        return Samples(
            Positions(games.board, drawn["bits"]), policy.argmax(axis=1), targets, targets, {"policy": policy}
        )

    def diagnostics(self, samples: Samples) -> dict[str, float]:
        return {"replay_size": len(self.replay)}

    def arrays(self, batch: Samples, rng: np.random.Generator) -> Arrays:
        """Half of the samples are mirrored."""
        flipped = rng.random(len(batch)) < 0.5
        return {
            "positions": mirror(batch.positions, flipped),
            "targets": batch.targets,
            "policy": mirror_columns(batch.notes["policy"], flipped),
        }

    def losses(self, model: Model, batch: Batch) -> Figures:
        """Two cross-entropies: the value's with its target, and the policy's with the search's."""
        log_policy, values = model.judge(batch["positions"])
        wanted = batch["policy"]
        value, policy = value_loss(values, batch["targets"]), -(wanted * log_policy.clamp(min=-30)).sum(dim=1).mean()
        with torch.no_grad():
            policy_kl = policy + torch.xlogy(wanted, wanted).sum(dim=1).mean()  # what the search adds to the policy
        return {
            "loss": value + _POLICY_WEIGHT * policy,
            "value_loss": value,
            "policy_loss": policy,
            "policy_kl": policy_kl,
            "entropy": entropy(log_policy.detach()),
        }

    def state(self) -> State:
        return self.replay.state()

    def load_state(self, state: State) -> None:
        self.replay.load_state(state)
