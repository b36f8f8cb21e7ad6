"""Trained agents as players: checkpoints, run folders and the shipped agents."""

from pathlib import Path
from typing import Any

from c4agents.checkpoint import Header, chosen_path, open_checkpoint
from c4agents.passed_in import settings_for
from c4agents.repaired import Repaired
from c4env.board import Board
from c4env.errors import one_of
from c4env.player import BoardBound, Player
from c4env.registry import made_with
from c4env.specs import call_with_options

CHAMPION = Path(__file__).parent / "data" / "champion.npz"
MASTER = CHAMPION.with_name("master.npz")
MASTER_STARTS = ("", "1", "2", "3", "5", "6", "7")  # from which it is proven; after 4 the second player is lost
SHIPPED = {"champion": CHAMPION, "master": MASTER}


def load_agent(
    path: Path, board: Board | None, /, checkpoint: int | str | None = None, untrained: str = "no", **options: Any
) -> Player:
    """With `untrained=yes`, the same agent as it was before its first game. Its learner decides on other `options`."""
    file, stored = open_checkpoint(chosen_path(path, checkpoint))
    header, board = stored.header, stored.check_board(board)
    state = None if one_of("untrained", untrained, ("yes", "no")) == "yes" else stored.state
    with made_with(header.imports):
        build = settings_for(file, header.learner).build_player
        player = call_with_options(
            build, [board, header.seed, state], search_options(header, options), also=("checkpoint", "untrained")
        )
    if stored.exceptions and state is not None:
        return Repaired(player, board, stored.exceptions)
    if not isinstance(player, BoardBound):  # commands take the board from the agent, whoever wrote its learner
        object.__setattr__(player, "board", board)
    return player


def search_options(header: Header, given: dict[str, Any]) -> dict[str, Any]:
    """A spec's options or, unless they choose a search, those and the checkpoint's own."""
    if given.keys() - {"device"}:
        return given
    return (header.search if header.depth is None else {"depth": header.depth}) | given


def champion(board: Board, /, **options: Any) -> Player:
    return load_agent(CHAMPION, board, **options)


def master(board: Board, /, **options: Any) -> Player:
    return load_agent(MASTER, board, **options)
