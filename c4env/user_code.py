"""A user's own modules: importing them, and their source as it was then.

Files may be edited while a process runs, so fingerprints and a sweep's workers get the source that was imported.
"""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from c4env.errors import InputError, described, shown

SCRIPT = "__main__"  # the module of a script or a notebook, which nothing else can import
OURS = ("c4env", "c4agents", "c4train")

Code = Mapping[str, str]  # a fingerprint for each source file, by its path from where it is imported
_importing: ContextVar[str | None] = ContextVar("importing", default=None)
_in_use: ContextVar[tuple[dict[str, str], ...]] = ContextVar("in use", default=())


@dataclass(frozen=True)
class SourceFile:
    root: str  # the folder that it is imported from
    name: str  # its path below that, such as "parts/nets.py"
    content: bytes

    def is_installed(self) -> bool:
        return _has_packages(Path(self.root))

    def is_in_place(self) -> bool:
        path = Path(self.root, self.name)
        return os.access(path, os.R_OK) and path.read_bytes() == self.content


_user_modules: dict[str, list[SourceFile]] = {}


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
        _user_modules.setdefault(name, source_files([name]))


def import_nearby(name: str) -> ModuleType:
    """An installed module, or else one in the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def note_registration(module: str) -> list[SourceFile]:
    """Remember that a part from `module` has been registered. Returns the source behind that part."""
    importer = _importing.get() or module
    files = _user_modules[importer] = source_files([importer, module])
    return files


def user_modules() -> dict[str, list[SourceFile]]:
    """What another process must import to know all the names that this one does, each with its source."""
    return dict(_user_modules)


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


@contextmanager
def code_in_use() -> Iterator[Code]:
    """Fills with the user's code behind every registered part that is looked up within the block."""
    used: dict[str, str] = {}
    token = _in_use.set((*_in_use.get(), used))
    try:
        yield used
    finally:
        _in_use.reset(token)


def note_use(files: Iterable[SourceFile]) -> None:
    for used in _in_use.get():
        used.update(code_of(files))


def code_of(files: Iterable[SourceFile]) -> Code:
    return {file.name: _parsed(file.content)[0] for file in files}


def code_on_disk(names: Iterable[str]) -> Code:
    """The present fingerprints of the files that a `Code` has `names` for. It imports nothing."""
    return code_of(source_files(name.partition("/")[0].removesuffix(".py") for name in names))


def source_files(modules: Iterable[str]) -> list[SourceFile]:
    """The files of these modules' packages, and of every package that they import and that is not installed."""
    found = {top: _package(top) for top in (module.partition(".")[0] for module in modules)}
    waiting = [file for files in found.values() for file in files]
    while waiting:
        for name in _parsed(waiting.pop().content)[1] - found.keys():
            found[name] = _package(name, unless_installed=True)
            waiting += found[name]
    return [file for files in found.values() for file in files]


def _package(name: str, unless_installed: bool = False) -> list[SourceFile]:
    """The Python files of a top-level module or package."""
    spec = None
    if name.isidentifier() and name not in (SCRIPT, *OURS, *sys.stdlib_module_names):
        with suppress(ValueError):  # a module that was made in memory
            spec = find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())])
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [
        SourceFile(str(place.parent), path.relative_to(place.parent).as_posix(), path.read_bytes())
        for place in (Path(place).absolute() for place in places if place)
        if not (unless_installed and _has_packages(place.parent))
        for path in [place, *sorted(place.rglob("*.py"))]
        if path.suffix == ".py" and path.is_file()
    ]


@cache
def _has_packages(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


@cache
def _parsed(source: bytes) -> tuple[str, frozenset[str]]:
    """A fingerprint that comments and layout don't change, and the top-level names in the import statements."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a package may hold a broken file that nothing imports
        return hashlib.sha256(source).hexdigest()[:16], frozenset()
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
    fingerprint = hashlib.sha256(ascii(ast.unparse(tree)).encode()).hexdigest()[:16]
    return fingerprint, frozenset(name.partition(".")[0] for name in names)
