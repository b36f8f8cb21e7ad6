"""What a player makes of one position."""

from typing import Any

import numpy as np

from c4env.game.board import Board
from c4env.game.moves import parse_moves
from c4env.game.positions import Positions
from c4env.player import Explainer, Player, Sampler, Scorer, chosen_columns
from c4env.player.wrappers import for_lone_positions
from c4train.seeds import check_seed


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
