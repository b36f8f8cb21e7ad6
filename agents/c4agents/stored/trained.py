"""Trained agents as players: checkpoints, run folders and the shipped agents."""

from pathlib import Path
from typing import Any

from c4agents.learner import State
from c4agents.settings import SearchOptions
from c4agents.stored.checkpoint import Checkpoint, Header, chosen_path, open_checkpoint
from c4agents.stored.inputs import starting_state
from c4agents.stored.passed_in import settings_for
from c4agents.stored.repaired import Repaired
from c4agents.stored.storage import PACKAGED
from c4env.errors import InputError, one_of
from c4env.game.board import STANDARD, Board
from c4env.player import BoardBound, Player
from c4env.player.specs import call_with_options
from c4env.player.wrappers import with_facts
from c4env.registry import made_with

CHAMPION, MASTER = PACKAGED / "champion.npz", PACKAGED / "master.npz"
SHIPPED = {"champion": {STANDARD: CHAMPION}, "master": {STANDARD: MASTER, Board(7, 7): PACKAGED / "master-7x7.npz"}}


def load_agent(
    path: Path, board: Board | None, /, checkpoint: int | str | None = None, untrained: str = "no", **options: Any
) -> Player:
    """With `untrained=yes`, the same agent as it was before its first game. Its learner decides on other `options`."""
    file, stored = open_checkpoint(chosen_path(path, checkpoint))
    stored.check_board(board)
    if one_of("untrained", untrained, ("yes", "no")) == "yes":
        return _player(file, stored, starting_state(file, stored.header.start_from), options)
    return agent_of(file, stored, options)


def agent_of(file: Path, stored: Checkpoint, options: dict[str, Any]) -> Player:
    """The player of a checkpoint that is in `file`, or is about to be."""
    header, player = stored.header, _player(file, stored, stored.state, options)
    if stored.exceptions is None:
        return player
    return Repaired(player, Board.parse(header.board), stored.exceptions, header.claims, search_of(header, options))


def search_of(header: Header, options: dict[str, Any]) -> SearchOptions:
    """The search that a spec's options choose or, if they choose none, the checkpoint's own."""
    asked = {key: value for key, value in options.items() if key not in ("checkpoint", "device")}
    own: SearchOptions = header.search if header.depth is None else {"depth": header.depth}
    return asked or own or header.learner.default_search()


def _player(file: Path, stored: Checkpoint, state: State | None, options: dict[str, Any]) -> Player:
    header, board = stored.header, Board.parse(stored.header.board)
    with made_with(header.imports):
        build = settings_for(file, header.learner).build_player
        player = call_with_options(
            build, [board, header.seed, state], search_of(header, options) | options, also=("checkpoint", "untrained")
        )
    facts: dict[str, object] = {}
    if header.start_from or header.data:
        facts |= {"origin": header.origin(), "data_keys": stored.data_keys}
    if not isinstance(player, BoardBound):  # commands take the board from the agent, whoever wrote its learner
        facts["board"] = board
    return with_facts(player, **facts)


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
