"""Specs: the short texts that name players, such as `alphabeta:depth=4,noise=0.1`."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from c4env.errors import InputError, PlayerError, number, shown
from c4env.game.board import STANDARD, Board
from c4env.player import BoardBound, Named, Player, as_player
from c4env.player.faults import Guarded
from c4env.player.kaggle.archives import is_submission
from c4env.player.kaggle.submission import Submission
from c4env.player.wrappers import Noisy
from c4env.registry import Registry, check_keywords, import_nearby

MAX_LENGTH = 2000
_OPTIONS_START = re.compile(r":(?=\s*\w+\s*=)")

PLAYERS = Registry("player", "c4env.players", reserved=("py", "kaggle", "self", "pool"))
_LOADERS = Registry("loader", "c4env.loaders")  # how this package reaches the checkpoints of the one above it
Factory = TypeVar("Factory", bound=Callable[..., Player])


def register_player(name: str) -> Callable[[Factory], Factory]:
    """A decorator that lets specs name a player's class or factory.

    That is called with the `Board`, and with a spec's options as keywords.
    """
    return PLAYERS.decorator(name)


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `target` is a registered name, a path, `module.attribute`, or a submission's path."""

    kind: str  # "name", "path", "py" or "kaggle"
    target: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        if not isinstance(text, str) or not text.strip() or len(text) > MAX_LENGTH or "\0" in text:
            raise InputError(
                f"A player is named by a spec of 1 to {MAX_LENGTH} characters, such as 'alphabeta:depth=4', "
                f"not {shown(text)}."
            )
        text = text.strip()
        head, _, rest = text.partition(":")
        name = head.strip().lower()
        if name in PLAYERS:
            return cls("name", name, _parse_options(rest, text))
        if name == "py" and rest:
            target, _, rest = rest.partition(":")
            return cls("py", target.strip(), _parse_options(rest, text))
        kind, place = ("kaggle", rest.strip()) if name == "kaggle" and rest else ("path", text)
        path, *options = [place] if os.path.lexists(place) else _OPTIONS_START.split(place, maxsplit=1)
        return cls(kind, path, _parse_options("".join(options), text))

    @property
    def runs_code(self) -> bool:
        """Then only an argument may give it, and never a stored file."""
        return self.kind in ("py", "kaggle")

    def __str__(self) -> str:
        options = ",".join(f"{key}={value}" for key, value in self.options.items())
        return (f"{self.kind}:" if self.runs_code else "") + self.target + (f":{options}" if options else "")

    def build(self, board: Board | None) -> Player:
        options = dict(self.options)
        try:
            noise = number("noise", options.pop("noise", 0), 0, 1)
            if self.kind == "name":
                player = call_with_options(PLAYERS[self.target], [board or STANDARD], options)
            elif self.kind == "py":
                player = Guarded(call_with_options(_import_player, [self.target], options), f"py:{self.target}")
            elif self.kind == "kaggle":
                player = call_with_options(Submission, [self._expanded(), board or STANDARD], options)
            else:
                player = call_with_options(_LOADERS["checkpoint"], [self.path(), board], options)
        except InputError as error:
            preamble = f"Player {shown(str(self), 200)}: "
            if isinstance(error, PlayerError):
                raise PlayerError(error.kind, error.cause, preamble) from error
            raise InputError(f"{preamble}{error}") from error
        return Noisy(player, noise) if noise else player

    def path(self) -> Path:
        """The file or folder of a trained agent."""
        path = self._expanded()
        if not os.path.lexists(path):
            hint = PLAYERS.advice(self.target)
            raise InputError(f"no player has this name, and there is no such run folder or checkpoint. {hint}")
        if is_submission(path) and not (path / "checkpoints").is_dir():
            raise InputError(
                f"this is code, which c4 runs only when it is told to. For a submission, write kaggle:{path}"
            )
        return path

    def files(self) -> list[Path]:
        """What the spec names on disk."""
        if self.kind == "py":
            return [Path(*self.target.split(".")[:-1] or ".").absolute().with_suffix(".py")]
        if self.kind == "kaggle" and self._expanded().is_dir():
            return list(self._expanded().rglob("*"))
        return [] if self.kind == "name" else [self._expanded()]

    def _expanded(self) -> Path:
        return Path(os.path.expanduser(self.target))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def make_player(spec: str | Player, board: Board | str | None = None) -> Player:
    """The player that `spec` names; a `Player` is returned as it is.

    Without `board`, a trained agent plays on its own board and any other player on 7x6.
    """
    if isinstance(spec, str | os.PathLike):
        parsed = Spec.parse(spec) if isinstance(spec, str) else Spec("path", os.fspath(spec))
        return parsed.build(None if board is None else Board.parse(board))
    if isinstance(spec, type) or not isinstance(spec, Player):
        raise InputError(
            f"{shown(spec)} is not a player. Give a spec, an object with choose(positions, rng), "
            "or a function wrapped in c4env.as_player."
        )
    return spec


def make_players(
    specs: Iterable[str | Player],
    board: Board | str | None = None,
    make: Callable[[str | Player, Board], Player] = make_player,
) -> tuple[Board, list[Player]]:
    """Players that can meet, and their board: the one given, or else the first trained agent's, or else 7x6."""
    players = list(specs)
    for index, spec in enumerate(players):
        if board is None and not (isinstance(spec, str) and Spec.parse(spec).kind != "path"):
            player = players[index] = make_player(spec)
            if isinstance(player, BoardBound) and isinstance(player.board, Board):
                board = player.board
    board = Board.parse(STANDARD if board is None else board)
    return board, [make(spec, board) for spec in players]


def player_name(spec: str | Player) -> str:
    """What a report calls a player."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec).strip()
    return spec.name if isinstance(spec, Named) else type(spec).__name__


def _parse_options(text: str, spec: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for item in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise InputError(f"In the player {shown(spec)}, {shown(item)} is not an option. Write NAME=VALUE.")
        if key.lower() in options:
            raise InputError(f"The player {shown(spec)} gives '{key}' twice. Keep one.")
        options[key.lower()] = _typed(value)
    return options


def _typed(text: str) -> int | float | str:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text


def call_with_options(
    factory: Callable[..., Player], arguments: list[Any], options: dict[str, Any], also: Iterable[str] = ()
) -> Player:
    """Call a factory, whose remaining parameters are the options that a spec may give, beside those in `also`."""
    check_keywords(factory, len(arguments), options, also=("noise", *also))
    player = factory(*arguments, **options)
    if not isinstance(player, Player):
        raise InputError(f"its factory gave {shown(player)}, which has no choose(positions, rng).")
    return player


def _import_player(target: str) -> Player:
    module, _, attribute = target.rpartition(".")
    if not all(part.isidentifier() for part in target.split(".")) or not module:
        raise InputError("write py:module.attribute, such as py:my_bot.player.")
    try:
        found = getattr(import_nearby(module), attribute)
        if isinstance(found, type):
            found = found()
    except (Exception, SystemExit) as error:
        raise PlayerError("load", f"loading it failed with {type(error).__name__}: {error}") from error
    if isinstance(found, Player):
        return found
    if not callable(found):
        raise InputError("it must be an object with choose(positions, rng), or a function of observations and masks.")
    return as_player(found)
