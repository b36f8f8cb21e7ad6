"""`method: dqn`. Double DQN (van Hasselt and others, 2016) with a replay buffer, a target network and masked targets.

The network's two outputs make the action values as a dueling network's do (Wang and others, 2016), so its value of a
position is that of its best move.
"""

import math
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from c4agents.learner import State
from c4agents.learners.exploring import Explorer
from c4agents.learners.neural.methods.losses import value_loss
from c4agents.learners.neural.methods.method import Batch, Figures, Method, Rows, prefixed, section
from c4agents.learners.neural.methods.replay import Layout, Replay, ReplayOptions, Reuse
from c4agents.learners.neural.player import NeuralPlayer
from c4agents.settings import GameCount, Share, Whole
from c4env.game.board import Board
from c4env.game.games import BOTH, Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array

if TYPE_CHECKING:
    from torch import Tensor

    from c4agents.learners.neural.model import Model


def _step_layout(board: Board) -> Layout:
    return {
        "bits": (board.dtype, (2,)),
        "columns": (np.int8, ()),
        "rewards": (np.float32, ()),
        "next_bits": (board.dtype, (2,)),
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


class Dqn(Method):
    class Options(ReplayOptions):
        exploration: Share = 0.25
        exploration_games: GameCount = 2000
        discount: Share = 1.0
        n_step: Annotated[Whole, Field(ge=1, le=64)] = 2
        target_games: GameCount = 1000
        reuse: Reuse = 1.0

    plays_by = "action_values"
    mirrors = True

    def __init__(self, options: Options, model: "Model", seed: int) -> None:
        super().__init__(options, model, seed)
        self.target, self.games = model.frozen(), 0
        self.replay = Replay(options.replay, _step_layout(model.encoder.board), seed)

    def epsilon(self) -> float:
        """The share of random moves. It falls in a line from 1 to `exploration`."""
        to_come = max(0, 1 - self.games / self.options.exploration_games)
        return self.options.exploration + (1 - self.options.exploration) * to_come

    def explorer(self, model: "Model") -> Player:
        return Explorer(NeuralPlayer(model, 0, has_action_values=True).rank, self.epsilon(), self.mask)

    def samples(self, games: Games) -> Rows:
        """Store the agent's steps, and draw `reuse` times as many from the buffer."""
        options = self.options
        new = _steps(games, options.n_step, options.discount)
        self.replay.add(**new)
        before, self.games = self.games, self.games + len(games)
        if not before or self.games // options.target_games > before // options.target_games:
            self.target.network.load_state_dict(self.model.network.state_dict())

        steps = self.replay.draw(math.ceil(options.reuse * len(new["bits"])))
        targets, goes_on = steps["rewards"], steps["weights"] != 0
        if goes_on.any():
            later = Positions(games.board, steps["next_bits"][goes_on])
            targets[goes_on] += steps["weights"][goes_on] * self.model.infer(later, self._next_values)[0]
        positions = Positions(games.board, steps["bits"])
        return {"positions": positions, "columns": steps["columns"].astype(np.int64), "targets": targets}

    def _next_values(self, packed: "Tensor") -> list["Tensor"]:
        """Double DQN: the network picks the best allowed move, and the target network says what that is worth."""
        best = self.model.judge(packed)[0].argmax(dim=1, keepdim=True)
        return [self.target.action_values(packed).gather(1, best)[:, 0].tanh()]

    def diagnostics(self, rows: Rows) -> dict[str, float]:
        return {"epsilon": self.epsilon(), "replay_size": len(self.replay)}

    def losses(self, model: "Model", batch: Batch) -> Figures:
        """Fit the value of the move that was played to its target."""
        played = model.action_values(batch["positions"]).gather(1, batch["columns"][:, None])[:, 0]
        q_values = played.detach().tanh()
        td_error = (batch["targets"] - q_values).abs().mean()
        return {"loss": value_loss(played, batch["targets"]), "q_value": q_values.mean(), "td_error": td_error}

    def state(self) -> State:
        kept = prefixed("replay/", self.replay.state()) | prefixed("target/", self.target.state())
        return kept | {"games": np.array(self.games)}

    def load_state(self, state: State) -> None:
        self.replay.load_state(section(state, "replay/"))
        self.target.load_state(section(state, "target/") or self.model.state())
        self.games = int(state.get("games", 0))
