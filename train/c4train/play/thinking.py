"""What the page shows of a player's and the solver's thinking, and the hint that it and the terminal give."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from c4agents.solver.scores import plies_left
from c4agents.stored.trained import SHIPPED
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.player.agents import make_player
from c4env.player.declarations import Scale, scale_of


def bars(player: Player, scores: Sequence[float | None]) -> dict[str, Any]:
    """What a score means, the scale's ends, and each column's bar: a `value` within those ends, and a `text`."""
    scale = scale_of(player)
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


def _text(score: float, scale: Scale) -> str:
    if abs(score) <= scale.certain:
        return _short(score)
    return scale.words.get(score, "win" if score > 0 else "loss")


def _short(score: float) -> str:
    """About five characters, which fit over a column on a phone."""
    if abs(score) >= 1e5:
        return f"{score:.0e}".replace("e+0", "e").replace("e+", "e")
    return f"{round(score, 2 if abs(score) < 10 else 1 if abs(score) < 100 else 0) + 0.0:g}"


_player = cache(make_player)


def adviser(board: Board) -> str:
    return "master" if board in SHIPPED["master"] else "alphabeta:depth=8"


def hint(position: Positions) -> int:
    """A column, counted from 1."""
    return int(_player(adviser(position.board), position.board).choose(position, np.random.default_rng(0))[0]) + 1
