"""Specs: the short texts that name players, such as `alphabeta:depth=4,noise=0.1`."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from c4env.board import STANDARD, Board
from c4env.errors import InputError, number, shown, suggestion
from c4env.player import Noisy, Player, as_player

MAX_LENGTH = 2000
_OPTIONS_START = re.compile(r":(?=\s*\w+\s*=)")


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `target` is a registered name, a path, or `module.attribute`."""

    kind: str  # "name", "path" or "py"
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
        if name in registered("c4env.players"):
            return cls("name", name, _parse_options(rest, text))
        if name == "py" and rest:
            target, _, rest = rest.partition(":")
            return cls("py", target.strip(), _parse_options(rest, text))
        path, *options = [text] if os.path.lexists(text) else _OPTIONS_START.split(text, maxsplit=1)
        return cls("path", path, _parse_options("".join(options), text))

    def __str__(self) -> str:
        options = ",".join(f"{key}={value}" for key, value in self.options.items())
        return ("py:" if self.kind == "py" else "") + self.target + (f":{options}" if options else "")

    def build(self, board: Board | None) -> Player:
        options = dict(self.options)
        try:
            noise = number("noise", options.pop("noise", 0), 0, 1)
            if self.kind == "name":
                player = _call(registered("c4env.players")[self.target].load(), [board or STANDARD], options)
            elif self.kind == "py":
                player = _call(_import_player, [self.target], options)
            else:
                player = _call(registered("c4env.loaders")["checkpoint"].load(), [self.path(), board], options)
        except InputError as error:
            raise InputError(f"Player {shown(str(self), 200)}: {error}") from error
        return Noisy(player, noise) if noise else player

    def path(self) -> Path:
        """The file or folder of a trained agent."""
        path = Path(os.path.expanduser(self.target))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        if not os.path.lexists(path):
            hint = suggestion(self.target, registered("c4env.players"))
            raise InputError(f"no player has this name, and there is no such run folder or checkpoint. {hint}")
        return path


def make_player(spec: str | Player, board: Board | str | None = None) -> Player:
    """The player that `spec` names; a `Player` is returned as it is.

    Without `board`, a trained agent plays on its own board and any other player on 7x6.
    """
    if isinstance(spec, str | os.PathLike):
        parsed = Spec.parse(spec) if isinstance(spec, str) else Spec("path", os.fspath(spec))
        return parsed.build(None if board is None else Board.parse(board))
    if isinstance(spec, type) or not callable(getattr(spec, "choose", None)):
        raise InputError(
            f"{shown(spec)} is not a player. Give a spec, an object with choose(positions, rng), "
            "or a function wrapped in c4env.as_player."
        )
    return spec


def make_players(specs: Iterable[str | Player], board: Board | str | None = None) -> tuple[Board, list[Player]]:
    """Players that can meet, and their board: the one given, or else the first trained agent's, or else 7x6."""
    players = list(specs)
    for index, spec in enumerate(players):
        if board is None and not (isinstance(spec, str) and Spec.parse(spec).kind != "path"):
            players[index] = make_player(spec)
            own = getattr(players[index], "board", None)
            board = own if isinstance(own, Board) else None
    board = Board.parse(STANDARD if board is None else board)
    return board, [make_player(spec, board) for spec in players]


def player_name(spec: str | Player) -> str:
    """What a report calls a player."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec).strip()
    return getattr(spec, "name", type(spec).__name__)


@cache
def registered(group: str) -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=group)}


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


def _call(factory: Callable[..., Player], arguments: list[Any], options: dict[str, Any]) -> Player:
    """Call a factory, whose remaining parameters are the options that a spec may give."""
    parameters = list(inspect.signature(factory).parameters.values())[len(arguments) :]
    names = [parameter.name for parameter in parameters]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for key in options:
            if key not in names:
                raise InputError(f"there is no option {shown(key)}. {suggestion(key, [*names, 'noise'])}")
    return factory(*arguments, **options)


def _import_player(target: str) -> Player:
    module, _, attribute = target.rpartition(".")
    if not all(part.isidentifier() for part in target.split(".")) or not module:
        raise InputError("write py:module.attribute, such as py:my_bot.player.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = getattr(importlib.import_module(module), attribute)
        if isinstance(found, type):
            found = found()
    except Exception as error:
        raise InputError(f"loading it failed with {type(error).__name__}: {error}") from error
    if hasattr(found, "choose"):
        return found
    if not callable(found):
        raise InputError("it must be an object with choose(positions, rng), or a function of observations and masks.")
    return as_player(found)
