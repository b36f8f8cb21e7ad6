"""`method: dqn`. Double DQN (van Hasselt and others, 2016) with a replay buffer, a target network and masked targets.

The network's two outputs make the action values as a dueling network's do (Wang and others, 2016), so its value of a
position is that of its best move.
"""

import math

import numpy as np
import torch
from torch import Tensor

from c4agents.learner import State
from c4agents.learners.exploring import Explorer
from c4agents.learners.features import mirror
from c4agents.learners.neural.hyperparameters import Hyperparameters
from c4agents.learners.neural.methods.objective import (
    Arrays,
    Batch,
    Figures,
    action_values,
    prefixed,
    section,
    value_loss,
)
from c4agents.learners.neural.methods.replay import Layout, Replay
from c4agents.learners.neural.model import Model
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.learners.returns import Samples
from c4env.game.games import BOTH, Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array

_STEP: Layout = {
    "bits": (np.int64, (2,)),
    "columns": (np.int8, ()),
    "rewards": (np.float32, ()),
    "next_bits": (np.int64, (2,)),
    "weights": (np.float32, ()),  # of the next position's value in the target; 0 if the game ended before it
}


def _steps(games: Games, span: int, discount: float) -> dict[str, Array]:
    """Each of the agent's moves, with the position in which it is to move `span` moves later, or else the result.

    A bot is part of the environment. In self-play the agent moves for both sides, so each move turns the value's sign.
    """
    moves = games.transitions()
    rows = np.arange(len(moves))
    moves_left = np.searchsorted(moves.games, moves.games, side="right") - 1 - rows
    goes_on, signs = moves_left >= span, np.where(games.seats[moves.games] == BOTH, -1, 1)
    return {
        "bits": moves.positions.bits,
        "columns": moves.columns,
        "rewards": np.where(goes_on, 0, moves.results * discount**moves_left),
        "next_bits": moves.positions.bits[rows + span * goes_on],
        "weights": np.where(goes_on, (signs * discount) ** span, 0),
    }


class DqnObjective:
    def __init__(self, settings: Hyperparameters, model: Model, seed: int) -> None:
        self.settings, self.online, self.target = settings, model, model.frozen()
        self.replay = Replay(settings.replay, _STEP, seed)
        self.games = 0

    def epsilon(self) -> float:
        """The share of random moves. It falls in a line from 1 to `exploration`."""
        to_come = max(0, 1 - self.games / self.settings.exploration_games)
        return self.settings.exploration + (1 - self.settings.exploration) * to_come

    def explorer(self, model: Model) -> Player:
        return Explorer(NeuralPlayer(model, 0, has_action_values=True).rank, self.epsilon(), self.settings.mask)

    def samples(self, games: Games) -> Samples:
        """Store the agent's steps, and draw `reuse` times as many from the buffer."""
        settings = self.settings
        new = _steps(games, settings.n_step, settings.discount)
        self.replay.add(**new)
        before, self.games = self.games, self.games + len(games)
        if self.games // settings.target_games > before // settings.target_games:
            self.target.network.load_state_dict(self.online.network.state_dict())

        steps = self.replay.draw(math.ceil(settings.reuse * len(new["bits"])))
        targets, goes_on = steps["rewards"], steps["weights"] != 0
        if goes_on.any():
            later = Positions(games.board, steps["next_bits"][goes_on])
            targets[goes_on] += steps["weights"][goes_on] * self.online.infer(later, self._next_values)[0]
        return Samples(Positions(games.board, steps["bits"]), steps["columns"].astype(np.int64), targets, targets, {})

    def _next_values(self, packed: Tensor) -> list[Tensor]:
        """Double DQN: the network picks the best allowed move, and the target network says what that is worth."""
        best = self.online.judge(packed)[0].argmax(dim=1, keepdim=True)
        return [action_values(self.target, packed).gather(1, best)[:, 0].tanh()]

    def diagnostics(self, samples: Samples) -> dict[str, float]:
        return {"epsilon": self.epsilon(), "replay_size": len(self.replay)}

    def arrays(self, batch: Samples, rng: np.random.Generator) -> Arrays:
        """Half of the samples are mirrored."""
        flipped = rng.random(len(batch)) < 0.5
        return {
            "positions": mirror(batch.positions, flipped),
            "columns": np.where(flipped, batch.positions.board.columns - 1 - batch.columns, batch.columns),
            "targets": batch.targets,
        }

    def losses(self, model: Model, batch: Batch) -> Figures:
        """Fit the value of the move that was played to its target."""
        played = action_values(model, batch["positions"]).gather(1, batch["columns"][:, None])[:, 0]
        with torch.no_grad():
            q_value, td_error = played.tanh().mean(), (batch["targets"] - played.tanh()).abs().mean()
        return {"loss": value_loss(played, batch["targets"]), "q_value": q_value, "td_error": td_error}

    def state(self) -> State:
        kept = prefixed("replay/", self.replay.state()) | prefixed("target/", self.target.state())
        return kept | {"games": np.array(self.games)}

    def load_state(self, state: State) -> None:
        self.replay.load_state(section(state, "replay/"))
        self.target.load_state(section(state, "target/") or self.online.state())
        self.games = int(state.get("games", 0))
