"""Players, learners and networks by name. Stored files hold only the names, so they can never bring code with them."""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from c4env.errors import InputError, described, shown, suggestion

Part = TypeVar("Part", bound=Callable[..., Any])
SCRIPT = "__main__"  # the module of a script or a notebook, which nothing else can import

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_importing: ContextVar[str | None] = ContextVar("importing", default=None)
_user_modules: dict[str, None] = {}  # a set that keeps its order


class Registry(Mapping[str, Any]):
    """The parts of one kind: those that installed packages declare in an entry-point `group`, and a user's own."""

    def __init__(self, kind: str, group: str, reserved: Collection[str] = ()) -> None:
        self._kind, self._group, self._reserved = kind, group, reserved
        self._own: dict[str, Callable[..., Any]] = {}

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        return {entry.name.lower(): entry for entry in entry_points(group=self._group)}

    def __getitem__(self, name: str) -> Any:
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
            _user_modules[_importing.get() or part.__module__] = None
            return part

        return register

    def _owner(self, name: str) -> str | None:
        if name in self._own:
            return self._own[name].__module__
        return self._installed[name].module if name in self._installed else None


def import_modules(names: Iterable[str]) -> None:
    """What `--import` does. `my_parts.py` means `my_parts`."""
    for given in names:
        name = re.sub(r"^\.[/\\]|\.py$", "", given.strip())
        if not all(part.isidentifier() for part in name.split(".")):
            raise InputError(
                f"--import takes a module's name, such as my_parts for my_parts.py in this folder, not {shown(given)}."
            )
        token = _importing.set(name)
        try:
            import_nearby(name)
        except Exception as error:
            raise InputError(f"--import {name} failed with {described(error)}") from error
        finally:
            _importing.reset(token)
        _user_modules[name] = None


def import_nearby(name: str) -> ModuleType:
    """An installed module, or else one in the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def user_modules() -> list[str]:
    """What another process must import to know all the names that this one does."""
    return list(_user_modules)


@contextmanager
def made_with(modules: Sequence[str]) -> Iterator[None]:
    """For reading a stored run or agent: an error in the block also names those of its `modules` that are missing."""
    try:
        yield
    except InputError as error:
        missing = [name for name in modules if name not in sys.modules]
        if missing:
            flags = " ".join(f"--import {name}" for name in missing)
            advice = f"It was made with {flags}: add that to the command, or in Python import it first."
        elif SCRIPT in modules and SCRIPT not in _user_modules:
            advice = "It was made with parts that a script or a notebook registered: put them in a module to import."
        else:
            raise
        raise InputError(f"{error} {advice}") from error


def check_keywords(factory: Callable[..., Any], given: int, options: Collection[str], also: Iterable[str] = ()) -> None:
    """Check `options` against the parameters of `factory` that follow its first `given` ones."""
    signature = inspect.signature(factory)
    parameters = list(signature.parameters.values())[given:]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        names = [parameter.name for parameter in parameters]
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
