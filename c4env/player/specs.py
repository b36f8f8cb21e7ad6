"""Specs: the short texts that name players, such as `alphabeta:depth=4,noise=0.1`."""

import os
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from c4env.errors import InputError, shown
from c4env.player import Player
from c4env.player.programs.hand_ins import MAINS, every_file, files_at, is_archive, is_python, located
from c4env.registry import Registry

MAX_LENGTH = 2000
_OPTIONS_START = re.compile(r":(?=\s*\w+\s*=)")
_SB3 = """this is a model of Stable-Baselines3, which can hold code. If you trust it, save these lines as \
sb3_player.py, and name the player py:sb3_player.play

from sb3_contrib import MaskablePPO  # for another algorithm, name its class and leave out action_masks
model = MaskablePPO.load({path!r})
def play(observations, masks):
    return model.predict(observations, action_masks=masks, deterministic=True)[0]"""

PROGRAMS = ("kaggle", "exec")  # the kinds of spec that run in a process of their own
_PREFIXES = ("py", "chat", *PROGRAMS)  # the kinds of spec that run code or call a server
PLAYERS = Registry("player", "c4env.players", reserved=(*_PREFIXES, "self", "pool"))

Factory = TypeVar("Factory", bound=Callable[..., Player])


def register_player(name: str) -> Callable[[Factory], Factory]:
    """A decorator that lets specs name a player's class or factory.

    That is called with the `Board`, and with a spec's options as keywords.
    """
    return PLAYERS.decorator(name)


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `target` is a registered name, a path, `module.attribute`, a command or a model."""

    kind: str  # "name", "path" or a prefix
    target: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: object) -> "Spec | None":
        """The spec that a text or a path stands for. Anything else has none."""
        if isinstance(given, os.PathLike):
            return cls("path", os.fspath(given))
        return cls.parse(given) if isinstance(given, str) else given if isinstance(given, Spec) else None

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
        kind, place = (name, rest.strip()) if name in _PREFIXES and rest else ("path", text)
        path, *options = [place] if os.path.lexists(place) else _OPTIONS_START.split(place, maxsplit=1)
        return cls(kind, path.strip() if kind == "py" else path, _parse_options("".join(options), text))

    @property
    def runs_code(self) -> bool:
        """Then only an argument may give it, and never a stored file."""
        return self.kind in _PREFIXES

    def __str__(self) -> str:
        options = ",".join(f"{key}={value}" for key, value in self.options.items())
        return (f"{self.kind}:" if self.runs_code else "") + self.target + (f":{options}" if options else "")

    def with_options(self, **options: Any) -> "Spec":
        return replace(self, options=self.options | options)

    def without_folders(self) -> "Spec":
        return replace(self, target=self.place().resolve().name) if self.kind in ("path", "kaggle") else self

    def path(self) -> Path:
        """The file or folder of a trained agent."""
        path = self.place()
        if not os.path.lexists(path):
            run = Path("runs", self.target)
            hint = f"Did you mean {run}?" if os.path.lexists(run) else PLAYERS.advice(self.target)
            raise InputError(f"no player has this name, and there is no such run folder or checkpoint. {hint}")
        if _is_sb3_model(path):
            raise InputError(_SB3.format(path=str(path)))
        has_main = any((path / name).is_file() for name in MAINS) and not (path / "checkpoints").is_dir()
        if has_main or is_python(path) or is_archive(path):
            raise InputError(
                f"this is code, which c4 runs only when it is told to. For a submission, write kaggle:{path}"
            )
        return path

    def files(self) -> list[Path]:
        """What the spec names on disk."""
        if self.kind not in PROGRAMS:
            return [self.place()] if self.kind == "path" else []
        files, _, command = located(self.target, is_command=self.kind == "exec")
        adapter = files_at(Path(str(self.options["adapter"]))) if "adapter" in self.options else {}
        return [*every_file(files).values(), *every_file(adapter).values(), *map(Path, command[:1])]

    def place(self) -> Path:
        return Path(os.path.expanduser(self.target))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def _is_sb3_model(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "_stable_baselines3_version" in archive.namelist()
    return False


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
