"""Where a searching submission must not search.

A proof follows the moves of the agent without search. One searched move that differs, however good, leaves the proven
positions, and the exceptions then no longer cover the game.
"""

from collections.abc import Sequence

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.proof.tree import positions_of
from c4agents.repaired import Repaired
from c4agents.trained import MASTER_STARTS
from c4env.board import Board
from c4env.moves import format_moves, parse_moves
from c4env.player import Player
from c4env.specs import Spec
from c4train.judging.notation import typed_moves


def proven_starts(spec: Spec | None, agent: Player, board: Board, given: str | Sequence[str] | None) -> list[str]:
    """The `given` move strings or, since a checkpoint doesn't say where it was proven from, the usual ones."""
    if given is not None:
        texts = [given] if isinstance(given, str) else given
        return [format_moves(parse_moves(typed_moves(text, board), board, live=True)[0]) for text in texts]
    if not isinstance(agent, Repaired):
        return []
    if spec and spec.kind == "name":
        return list(MASTER_STARTS) if spec.target == "master" else []
    moves_first = (positions_of(agent.exceptions.keys, board).plies() % 2 == 0).any()
    return [""] if moves_first and isinstance(agent.player, DepthPlayer) and agent.player.depth == 1 else []
