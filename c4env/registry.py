"""Players, learners and networks by name. Stored files hold only the names, so they can never bring code with them."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from c4env.errors import InputError, shown, suggestion
from c4env.user_code import SCRIPT, SourceFile, note_registration, note_use, source_files

Part = TypeVar("Part", bound=Callable[..., Any])
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")


class Registry(Mapping[str, Any]):
    """The parts of one kind: those that installed packages declare in an entry-point `group`, and a user's own."""

    def __init__(self, kind: str, group: str, reserved: Collection[str] = ()) -> None:
        self._kind, self._group, self._reserved = kind, group, reserved
        self._own: dict[str, Callable[..., Any]] = {}
        self._sources: dict[str, list[SourceFile]] = {}

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        return {entry.name.lower(): entry for entry in entry_points(group=self._group)}

    def __getitem__(self, name: str) -> Any:
        if name not in self._own and name not in self._sources:
            self._sources[name] = source_files([self._installed[name].module])
        note_use(self._sources[name])
        return self._own[name] if name in self._own else self._installed[name].load()

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._installed

    def __iter__(self) -> Iterator[str]:
        return iter(self._installed | self._own)

    def __len__(self) -> int:
        return len(self._installed | self._own)

    def find(self, name: str) -> Any:
        if name not in self:
            raise InputError(f"there is no {self._kind} called {shown(name)}. {self.advice(name)}")
        return self[name]

    def advice(self, unknown: str) -> str:
        return f"{suggestion(unknown, self)} For a {self._kind} of your own, add --import MODULE."

    def decorator(self, name: str) -> Callable[[Part], Part]:
        """Registers what it decorates. A module may replace its own part, as a notebook's cell does when run again."""
        if not isinstance(name, str) or not _NAME.fullmatch(name.lower()) or name.lower() in self._reserved:
            raise InputError(
                f"{shown(name)} can't name a {self._kind}. Use a letter and then letters, digits, - or _, "
                f'as in @register_{self._kind}("mine")' + "".join(f", not {word}" for word in self._reserved) + "."
            )
        name = name.lower()

        def register(part: Part) -> Part:
            if (owner := self._owner(name)) not in (None, SCRIPT, part.__module__):
                raise InputError(f"{owner} already has a {self._kind} called '{name}'. Choose another name.")
            self._own[name] = part
            self._sources[name] = _own_lines(name, part) + note_registration(part.__module__)
            return part

        return register

    def _owner(self, name: str) -> str | None:
        if name in self._own:
            return self._own[name].__module__
        return self._installed[name].module if name in self._installed else None


def _own_lines(name: str, part: Callable[..., Any]) -> list[SourceFile]:
    """Of a part in a script, whose other lines may change between training and resuming."""
    if part.__module__ != SCRIPT:
        return []
    try:
        lines = inspect.getsource(part)
    except (OSError, TypeError):  # a notebook keeps none for a class
        lines = ""
    return [SourceFile("", f"{SCRIPT}/{name}", lines.encode())]


def passes_options_on(factory: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(factory).parameters.values())


def check_keywords(factory: Callable[..., Any], given: int, options: Collection[str], also: Iterable[str] = ()) -> None:
    """Check `options` against the parameters of `factory` that follow its first `given` ones."""
    signature = inspect.signature(factory)
    if not passes_options_on(factory):
        names = list(signature.parameters)[given:]
        for key in options:
            if key not in names:
                valid = [*names, *also]
                raise InputError(
                    f"there is no option {shown(key)}. {suggestion(key, valid) if valid else 'It has none.'}"
                )
    try:
        signature.bind(*range(given), **dict.fromkeys(options))
    except TypeError as error:
        first = "its first argument" if given == 1 else f"its first {given} arguments"
        raise InputError(f"it can't be called with {first} and these options: {error}.") from error
