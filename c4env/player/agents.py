"""Turns specs into agents. A command does that once, where it takes its arguments, and from there on asks the agent."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from c4env.errors import InputError, PlayerError, RefereeError, number, shown
from c4env.game.board import STANDARD, Board
from c4env.player import BoardBound, Named, Player, as_player
from c4env.player.chat import chat_player
from c4env.player.declarations import Guarantees, guarantees_of
from c4env.player.faults import Absent, Guarded
from c4env.player.onnx_model import OnnxPlayer
from c4env.player.programs.program import Program
from c4env.player.searches import build_with_options
from c4env.player.source import Source, source_of
from c4env.player.specs import PLAYERS, PROGRAMS, Spec
from c4env.player.wrappers import Noisy
from c4env.registry import Registry, passes_options_on
from c4env.user_code import code_in_use, import_nearby

_LOADERS = Registry("loader", "c4env.loaders")  # how this package reaches the checkpoints of the one above it


@dataclass(frozen=True)
class Agent:
    """A player with what commands need to know of it. The `code` of its source is the code that it plays by now."""

    player: Player
    name: str  # in reports
    board: Board
    source: Source = field(default_factory=Source)
    spec: Spec | None = None  # None for a player that was given as an object

    @property
    def guarantees(self) -> Guarantees:
        return guarantees_of(self.player)

    @property
    def options(self) -> dict[str, Any]:
        return self.spec.options if self.spec else {}

    @property
    def is_stored(self) -> bool:
        """Whether its spec names a checkpoint, and so takes a trained agent's options."""
        return bool(self.spec and self.source.file and _takes_any_option(self.spec))

    @property
    def shared_name(self) -> str:
        """For a file that others will get: it names none of the user's folders."""
        return str(self.spec.without_folders()) if self.spec else self.name

    def files(self) -> list[Path]:
        """What it was read from."""
        return [*(self.spec.files() if self.spec else ()), *filter(None, [self.source.file])]

    def with_options(self, **options: Any) -> "Agent":
        if self.spec is None:
            raise InputError(f"{self.name} was given as an object, so it takes no options.")
        return resolve(self.spec.with_options(**options), self.board)


AnyPlayer = str | os.PathLike[str] | Player | Spec | Agent


def make_player(spec: AnyPlayer, board: Board | str | None = None) -> Player:
    """The player that `spec` names. A `Player` is returned as it is.

    Args:
        spec: A name with any options, such as "alphabeta:depth=4", or a run or a checkpoint.
        board: By default a trained agent's own, and for any other player 7x6.

    >>> make_player("tactical").choose(Positions.from_moves(["112233"]), np.random.default_rng(0))
    array([3])
    """
    return resolve(spec, board).player


def resolve(given: AnyPlayer, board: Board | str | None = None, may_be_absent: bool = False) -> Agent:
    """With `may_be_absent`, a player whose own code fails to load is one that forfeits every game."""
    if isinstance(given, Agent):
        return given
    board, spec, name = None if board is None else Board.parse(board), Spec.of(given), player_name(given)
    try:
        with code_in_use() as code:
            player = _built(spec, board) if spec else _checked(given)
    except PlayerError as fault:
        if not may_be_absent:
            raise
        player = Absent(PlayerError("load", fault.cause))
    own = player.board if isinstance(player, BoardBound) and isinstance(player.board, Board) else STANDARD
    return Agent(player, name, board or own, replace(source_of(player), code=code), spec)


def resolve_all(
    given: Iterable[AnyPlayer], board: Board | str | None = None, may_be_absent: bool = False
) -> tuple[Board, list[Agent]]:
    """Agents that can meet, and their board: the one given, or else the first trained agent's, or else 7x6."""
    players = list(given)
    for index, each in enumerate(players):
        spec = Spec.of(each)
        if board is None and (spec is None or spec.kind == "path"):
            agent = players[index] = resolve(each, None, may_be_absent)
            board = agent.board if isinstance(agent.player, BoardBound) else None
    board = Board.parse(board or STANDARD)
    return board, [replace(resolve(each, board, may_be_absent), board=board) for each in players]


def player_name(given: AnyPlayer) -> str:
    """What a report calls a player."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given).strip()
    if isinstance(given, Spec):
        return str(given)
    return given.name if isinstance(given, Named) else type(given).__name__


def _takes_any_option(spec: Spec) -> bool:
    """A user's factory may hand out a trained agent too, with options of its own choosing."""
    return spec.kind == "path" or (spec.kind == "name" and passes_options_on(PLAYERS[spec.target]))


def _checked(given: object) -> Player:
    if isinstance(given, type) or not isinstance(given, Player):
        raise InputError(
            f"{shown(given)} is not a player. Give a spec, an object with choose(positions, rng), "
            "or a function wrapped in c4env.as_player."
        )
    return given


def _built(spec: Spec, board: Board | None) -> Player:
    options = dict(spec.options)
    try:
        noise = number("noise", options.pop("noise", 0), 0, 1)
        factory, *arguments = _KINDS[spec.kind](spec, board)
        player = build_with_options(factory, arguments, options)
    except RefereeError:
        raise
    except InputError as error:
        preamble = f"Player {shown(str(spec), 200)}: "
        if isinstance(error, PlayerError):
            raise PlayerError(error.kind, error.cause, preamble) from error
        raise InputError(f"{preamble}{error}") from error
    return Noisy(player, noise) if noise else player


def _loader(path: Path) -> Callable[..., Player]:
    return OnnxPlayer if path.suffix.lower() == ".onnx" else _LOADERS["checkpoint"]


def _imported(target: str) -> Player:
    module, _, attribute = target.rpartition(".")
    if not all(part.isidentifier() for part in target.split(".")) or not module:
        raise InputError("write py:module.attribute, such as py:my_bot.player.")
    try:
        found = getattr(import_nearby(module), attribute)
        if isinstance(found, type):
            found = found()
    except (Exception, SystemExit) as error:
        raise PlayerError("load", f"loading it failed with {type(error).__name__}: {error}") from error
    if not isinstance(found, Player) and not callable(found):
        raise InputError("it must be an object with choose(positions, rng), or a function of observations and masks.")
    return Guarded(found if isinstance(found, Player) else as_player(found), f"py:{target}")


# For each kind of spec: its factory, and the arguments that come before the spec's options.
_KINDS: dict[str, Callable[[Spec, Board | None], tuple[Any, ...]]] = {
    "name": lambda spec, board: (PLAYERS[spec.target], board or STANDARD),
    "path": lambda spec, board: (_loader(spec.path()), spec.path(), board),
    "py": lambda spec, board: (_imported, spec.target),
    **dict.fromkeys(PROGRAMS, lambda spec, board: (Program, spec.kind, spec.target, board or STANDARD)),
    "chat": lambda spec, board: (chat_player, spec.target),
}
