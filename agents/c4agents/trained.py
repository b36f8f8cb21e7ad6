"""Trained agents as players: checkpoints, run folders and the champion."""

from pathlib import Path

from c4agents.checkpoint import open_checkpoint
from c4env.board import Board
from c4env.errors import InputError, one_of
from c4env.player import Player

CHAMPION = Path(__file__).parent / "data" / "champion.npz"


def load_agent(path: Path, board: Board | None, depth: int | None = None, untrained: str = "no") -> Player:
    """With `untrained=yes`, the same agent as it was before its first game."""
    _, checkpoint = open_checkpoint(path)
    board = checkpoint.check_board(board)
    fresh = one_of("untrained", untrained, ("yes", "no")) == "yes"
    learner = checkpoint.header.learner.build(board, checkpoint.header.seed) if fresh else checkpoint.learner()
    depth = checkpoint.header.depth if depth is None else depth
    if depth is None:
        player = learner.player()
    elif hasattr(learner, "searcher"):
        player = learner.searcher(depth)
    else:
        raise InputError(f"a {checkpoint.header.learner.kind} agent has no values to search on. Leave depth out.")
    if not hasattr(player, "board"):  # commands take the board from the agent, whoever wrote its learner
        object.__setattr__(player, "board", board)
    return player


def champion(board: Board, depth: int | None = None, untrained: str = "no") -> Player:
    return load_agent(CHAMPION, board, depth, untrained)
