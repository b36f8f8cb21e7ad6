"""`method: alphazero`. A tree search plays each move, and the network learns the search's policy and the results."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from c4agents.bots.scoring import is_sensible
from c4agents.learner import State
from c4agents.learners.neural.methods.gumbel import Gumbel, improve
from c4agents.learners.neural.methods.losses import Weight, entropy, policy_loss, value_loss
from c4agents.learners.neural.methods.method import Batch, Figures, Method, Rows
from c4agents.learners.neural.methods.replay import Layout, Replay, ReplayOptions
from c4agents.learners.returns import lambda_returns
from c4agents.searches.forest import Forest, Puct, parts
from c4agents.settings import Real, Share, Whole
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.kernels import Array

if TYPE_CHECKING:
    from c4agents.learners.neural.model import Model


@dataclass(frozen=True)
class _Searcher:
    """Its only exploration is the search's noise."""

    model: "Model"
    simulations: int
    puct: Puct
    gumbel: Gumbel

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.choose_with_notes(positions, rng)[0]

    def choose_with_notes(self, positions: Positions, rng: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        simulations, foresight = self.simulations, is_sensible(self.model.encoder.mask)
        forests = (
            Forest(positions[part], self.model.policy, simulations, foresight, self.puct)
            for part in parts(positions, simulations)
        )
        found = [improve(forest, simulations, rng, self.gumbel) for forest in forests]
        columns, policy, estimates = map(np.concatenate, zip(*found, strict=True))
        return columns, {"estimate": estimates, "policy": policy}


class AlphaZero(Method):
    class Options(ReplayOptions):
        trace: Share = 0.8
        simulations: Annotated[Whole, Field(ge=2, le=10_000)] = 12
        policy_weight: Weight = 0.1  # small, since a long search gains more from good values than from a good policy
        puct: Annotated[Real, Field(ge=0, le=1000)] = Puct.weight
        prior_temperature: Annotated[Real, Field(ge=0.5, le=1000)] = Puct.temperature
        gumbel_visits: Annotated[Real, Field(ge=0, le=10_000)] = Gumbel.visits
        gumbel_scale: Annotated[Real, Field(ge=0, le=1000)] = Gumbel.scale

    mirrors = True

    def __init__(self, options: Options, model: "Model", seed: int) -> None:
        super().__init__(options, model, seed)
        layout: Layout = {
            "bits": (model.encoder.board.dtype, (2,)),
            "targets": (np.float32, ()),
            "policy": (np.float16, (model.encoder.board.columns,)),
        }
        self.replay = Replay(options.replay, layout, seed)

    def explorer(self, model: "Model") -> Player:
        options = self.options
        puct, gumbel = (
            Puct(options.puct, options.prior_temperature),
            Gumbel(options.gumbel_visits, options.gumbel_scale),
        )
        return _Searcher(model, options.simulations, puct, gumbel)

    def samples(self, games: Games) -> Rows:
        """Store the positions of both sides, and draw `reuse` times as many from the buffer.

        A value's target is the lambda-return of the searches' values, which with `trace: 1` is the game's result.
        A bot's move has no search behind it, so its policy is all zeros and teaches nothing.
        """
        new = lambda_returns(games, self.options.trace, self.mask)
        new = new[new.columns >= 0]  # the search needs no value for a finished game
        policy = new.notes.get("policy", np.zeros((len(new), games.board.columns)))
        self.replay.add(bits=new.positions.bits, targets=new.targets, policy=np.nan_to_num(policy))

        drawn = self.replay.draw(math.ceil(self.options.reuse * len(new)))
        positions = Positions(games.board, drawn["bits"])
        return {"positions": positions, "targets": drawn["targets"], "policy": drawn["policy"].astype(np.float32)}

    def diagnostics(self, rows: Rows) -> dict[str, float]:
        return {"replay_size": len(self.replay)}

    def losses(self, model: "Model", batch: Batch) -> Figures:
        """Two cross-entropies: the value's with its target, and the policy's with the search's."""
        log_policy, values = model.judge(batch["positions"])
        wanted = batch["policy"]
        value, policy = value_loss(values, batch["targets"]), policy_loss(log_policy, wanted)
        return {
            "loss": value + self.options.policy_weight * policy,
            "value_loss": value,
            "policy_loss": policy,
            "policy_kl": policy + wanted.xlogy(wanted).sum(dim=1).mean(),  # what the search adds to the policy
            "entropy": entropy(log_policy.detach()),
        }

    def state(self) -> State:
        return self.replay.state()

    def load_state(self, state: State) -> None:
        self.replay.load_state(state)
