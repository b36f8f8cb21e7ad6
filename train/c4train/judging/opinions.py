"""What a player makes of one position."""

from contextlib import suppress
from typing import Any

import numpy as np

from c4env.errors import InputError, check_seed
from c4env.game.board import Board
from c4env.game.moves import format_moves, parse_moves
from c4env.game.positions import Positions
from c4env.player import Explainer, Player, Sampler, Scorer, chosen_columns
from c4env.player.declarations import guarantees_of
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.threads import OutOfTimeError, check_time, time_limit

_LINE_PLIES, _LINE_SECONDS = 8, 3


def live_position(moves: str, board: Board) -> Positions:
    return Positions(board, parse_moves(moves, board, live=True)[1][None])


def column_scores(player: Player, position: Positions, seed: int = 0) -> list[float | None] | None:
    """The player's scores if it has any, with None for a column that it rules out."""
    player = for_lone_positions(player)
    if not isinstance(player, Scorer):
        return None
    rng = np.random.default_rng(seed)
    scores = player.sampled_scores(position, rng) if isinstance(player, Sampler) else player.scores(position)
    return [score + 0.0 if np.isfinite(score) else None for score in np.asarray(scores, float)[0].tolist()]


def ask(player: Player, position: Positions, seed: int) -> dict[str, Any]:
    """Its 1-based `column`, its `scores`, and any `details(positions)` that it has for each column."""
    player, rng = for_lone_positions(player), np.random.default_rng(check_seed(seed))
    details = player.details(position) if isinstance(player, Explainer) else {}
    column = int(chosen_columns(player, position, rng)[0]) + 1
    opinion = {"column": column, "scores": column_scores(player, position, seed)}
    return opinion | {name: np.asarray(values)[0].tolist() for name, values in details.items()}


def expectation(player: Player, position: Positions, column: int, seed: int) -> dict[str, Any]:
    """The `value` that it expects, from -1 to 1, and the `line` from its 1-based `column` on if it plays both sides.

    Each is None where the player has no such thing. A slow player's line is shorter.
    """
    player, rng = for_lone_positions(player), np.random.default_rng(seed)
    expected_results = getattr(player, "expected_results", None)
    value = float(np.asarray(expected_results(position))[0]) + 0.0 if callable(expected_results) else None
    if value is None and not guarantees_of(player).no_chance:
        return {"value": None, "line": None}
    line = [column - 1]
    with suppress(OutOfTimeError, InputError), time_limit(_LINE_SECONDS):  # it may go on to choose a full column
        while not (position := position.play(line[-1:])).finished()[0] and len(line) < _LINE_PLIES:
            check_time()
            line.append(int(chosen_columns(player, position, rng)[0]))
    return {"value": value, "line": format_moves(line, position.board)}
