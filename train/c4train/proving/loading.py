"""Loads the player of a command that has a time limit."""

from c4agents.solver.solver import MAX_SECONDS
from c4env.errors import number
from c4env.game.board import Board, check_narrow
from c4env.player import Player
from c4env.player.specs import make_players
from c4env.runtime.threads import time_limit

_AT_LEAST = 2  # seconds for loading


def player_within(player: str | Player, board: Board | str | None, limit: float) -> tuple[Board, Player, float]:
    """The board, the player and the checked limit, which also stops a submission that never finishes loading."""
    seconds = number("time_limit", limit, 0.001, MAX_SECONDS)
    with time_limit(max(seconds, _AT_LEAST)):
        board, (agent,) = make_players([player], board)
    check_narrow(board, "Trying every defence")
    return board, agent, seconds
