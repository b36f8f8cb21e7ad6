"""Puts a player's scores on a scale, and the solver's into words, for the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.bots.lines import BLOCK, LookAhead
from c4agents.bots.mcts import Mcts
from c4agents.bots.scoring import WIN
from c4agents.bots.tactical import Tactical
from c4agents.learners import neural
from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.selective_search import SelectivePlayer
from c4agents.learners.sequence.player import SequencePlayer
from c4agents.learners.sequence.wary import WaryPlayer
from c4agents.repaired import Repaired
from c4agents.solver.perfect import Perfect
from c4agents.solver.scores import plies_left
from c4agents.trees import MAX_SIMULATIONS
from c4env.player import Noisy, Player, RandomPlayer
from c4env.positions import Positions
from c4train.play.pupil import Pupil


@dataclass(frozen=True)
class Scale:
    meaning: str
    ends: tuple[float, float] | None = None  # without them, the bars fit the scores at hand
    certain: float = np.inf  # a score further from 0 is a win or a loss that the player has seen


_VALUE = Scale("the result that it has learned to expect, from -1 for a loss to 1 for a win.", (-1, 1), 1.2)
_POLICY = Scale("how likely its network is to choose the column.", (0, 1))
_CREDIT = Scale("credit from games won, less that from games lost, plus a bonus for its guide's choice.")
_SCALES: dict[type, Scale] = {
    AlphaBeta: Scale("the worth of its runs of discs less the opponent's, after looking ahead.", certain=WIN / 2),
    LookAhead: Scale("the worth of the lines through that cell, less a share of the best reply's.", certain=WIN / 10),
    Mcts: Scale("how many of its trial games began with the column. It tries good ones most.", certain=MAX_SIMULATIONS),
    Tactical: Scale("2 for a win, 1 for a block, and 0 for anything else.", (0, 2)),
    RandomPlayer: Scale("0 for every column, since it doesn't think at all.", (0, 1)),
    Perfect: Scale("above 0 for a win, 0 for a draw and below for a loss; further from 0 is sooner."),
    DepthPlayer: _VALUE,
    SelectivePlayer: _VALUE,
    SequencePlayer: _CREDIT,
    WaryPlayer: _CREDIT,
    Pupil: _CREDIT,
}


def bars(player: Player, scores: Sequence[float | None]) -> dict[str, Any]:
    """What a score means, the scale's ends, and each column's bar: a `value` within those ends, and a `text`."""
    scale = _scale_of(player)
    ordinary = [score for score in scores if score is not None and abs(score) <= scale.certain]
    low, high = scale.ends or (min([0, *ordinary]), max([0, *ordinary]))
    ends = [_short(low), _short(high)]
    if scale.ends is None:
        seen = {_text(score, scale) for score in scores if score is not None and abs(score) > scale.certain}
        reach = 1.25 * max(high, -low) or 1  # so that a win or a loss stands out from every estimate
        if "loss" in seen:
            low, ends[0] = -reach, "loss"
        if seen - {"loss"} or low == high:
            high, ends[1] = reach, max(seen - {"loss"}, default="1")
    columns = [
        None if score is None else {"value": min(max(score, low), high), "text": _text(score, scale)}
        for score in scores
    ]
    return {"meaning": scale.meaning, "low": low, "high": high, "span": " to ".join(ends), "columns": columns}


def verdicts_in_words(verdicts: Sequence[int | None], position: Positions) -> list[str | None]:
    """Such as `wins in 9`, which counts the winner's moves from this position on."""
    lengths = plies_left(position.board.cells, position.plies(), np.array([verdict or 0 for verdict in verdicts]))
    return [
        None if verdict is None else f"{'wins' if verdict > 0 else 'loses'} in {moves}" if verdict else "draws"
        for verdict, moves in zip(verdicts, (lengths + 1) // 2, strict=True)
    ]


def _scale_of(player: object) -> Scale:
    while isinstance(player, Noisy | Repaired):
        player = player.player
    if type(player).__module__.startswith(neural.__name__):  # by name, since importing its players needs PyTorch
        shows_chances = vars(player).get("depth") == 0 and not vars(player).get("has_action_values")
        return _POLICY if shows_chances else _VALUE
    return _SCALES.get(type(player), Scale("a number of its own, and higher is better."))


def _text(score: float, scale: Scale) -> str:
    if abs(score) <= scale.certain:
        return _short(score)
    return "block" if score == BLOCK else "win" if score > 0 else "loss"


def _short(score: float) -> str:
    """About five characters, which fit over a column on a phone."""
    if abs(score) >= 1e5:
        return f"{score:.0e}".replace("e+0", "e").replace("e+", "e")
    return f"{round(score, 2 if abs(score) < 10 else 1 if abs(score) < 100 else 0) + 0.0:g}"
