"""Trained agents as players: checkpoints, run folders and the shipped agents."""

from pathlib import Path
from typing import Any

from c4agents.learner import State
from c4agents.settings import SearchOptions
from c4agents.stored.checkpoint import Checkpoint, Header, chosen_path, open_checkpoint, starting_copy
from c4agents.stored.passed_in import settings_for
from c4agents.stored.repaired import Repaired
from c4agents.stored.storage import PACKAGED
from c4env.errors import InputError, one_of
from c4env.game.board import STANDARD, Board
from c4env.player import BoardBound, Player
from c4env.player.searches import build_with_options
from c4env.player.wrappers import with_facts
from c4env.user_code import code_in_use, made_with

CHAMPION, MASTER = PACKAGED / "champion.npz", PACKAGED / "master.npz"
SHIPPED = {"champion": {STANDARD: CHAMPION}, "master": {STANDARD: MASTER, Board(7, 7): PACKAGED / "master-7x7.npz"}}


def load_agent(
    path: Path, board: Board | None, /, checkpoint: int | str | None = None, untrained: str = "no", **options: Any
) -> Player:
    """With `untrained=yes`, the same agent as it was before its first game. Its learner decides on other `options`."""
    stored = open_checkpoint(chosen_path(path, checkpoint))
    stored.check_board(board)
    if one_of("untrained", untrained, ("yes", "no")) == "no":
        return player_of(stored, options)
    if not stored.source.warm_start:
        return _built(stored, None, options)
    if copy := starting_copy(stored.source):
        return _built(stored, Checkpoint.load(copy).state, options)
    raise InputError(
        f"this agent had a warm start from {stored.source.warm_start}, and only its run folder has a copy of that. "
        "Name the run, or that agent itself."
    )


def player_of(stored: Checkpoint, options: dict[str, Any]) -> Player:
    """It has those of the stored claims that are about its search and about the user's code as that is now."""
    with code_in_use() as code:
        header, player = stored.header, _built(stored, stored.state, options)
    if stored.exceptions is None:
        return player
    claims = [claim for claim in header.claims if claim.code == code]
    return Repaired(player, Board.parse(header.board), stored.exceptions, claims, search_of(header, options))


def search_of(header: Header, options: dict[str, Any]) -> SearchOptions:
    """The search that a spec's options choose or, if they choose none, the checkpoint's own."""
    asked = {key: value for key, value in options.items() if key not in ("checkpoint", "device")}
    return asked or header.search or header.learner.default_search()


def _built(stored: Checkpoint, state: State | None, options: dict[str, Any]) -> Player:
    header, board = stored.header, Board.parse(stored.header.board)
    with made_with(header.imports):
        build = settings_for(stored).build_player
        options = search_of(header, options) | options
        player = build_with_options(build, [board, header.seed, state], options, also=("checkpoint", "untrained"))
    # Commands take the board from the agent, whoever wrote its learner.
    return with_facts(player, source=stored.source, **({} if isinstance(player, BoardBound) else {"board": board}))


def shipped_file(name: str, board: Board) -> Path:
    if board not in SHIPPED[name]:
        boards = list(map(str, SHIPPED[name]))
        raise InputError(
            f"this agent was trained on {' and '.join(boards)} and can't play on {board}. "
            f"Use the board {' or '.join(boards)}."
        )
    return SHIPPED[name][board]


def champion(board: Board, /, **options: Any) -> Player:
    return load_agent(shipped_file("champion", board), board, **options)


def master(board: Board, /, **options: Any) -> Player:
    return load_agent(shipped_file("master", board), board, **options)
