"""The modules that register a user's parts, with their source, since a worker may not have them."""

import ast
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from c4env.registry import SCRIPT, import_modules, user_modules

_OURS = ("c4env", "c4agents", "c4train")  # every worker has them, even where the client runs them from a checkout


@dataclass(frozen=True)
class SourceFile:
    root: str  # the client's folder that it is imported from
    name: str  # its path below that, such as "parts/nets.py"
    content: bytes

    def is_in_place(self) -> bool:
        path = Path(self.root, self.name)
        return os.access(path, os.R_OK) and path.read_bytes() == self.content


@dataclass(frozen=True)
class UserCode:
    """What another process needs in order to know the names that this one does, except those from a script."""

    modules: list[str]
    files: list[SourceFile]  # of the modules that are not installed, and of all such that they import
    folder: str  # the client's current one

    @classmethod
    def gather(cls) -> "UserCode":
        modules = [name for name in user_modules() if _places(_top(name))]
        found: dict[str, list[SourceFile]] = {}
        waiting = [_top(name) for name in modules]
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name] = list(_source_files(name))
                waiting += [imported for file in found[name] for imported in _imports(file.content)]
        return cls(modules, [file for files in found.values() for file in files], str(Path.cwd()))

    def load(self, scratch: Path) -> None:
        """Import the modules, as they were when they were gathered.

        Where the client's own files are here and unchanged they are used, so that they find the data beside them.
        """
        if os.access(self.folder, os.X_OK):
            os.chdir(self.folder)
        if all(file.is_in_place() for file in self.files):
            sys.path += dict.fromkeys(file.root for file in self.files)
        else:
            for file in self.files:
                copy = scratch / file.name
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(file.content)
            sys.path.insert(0, str(scratch))
        import_modules(self.modules)


def _top(module: str) -> str:
    return module.partition(".")[0]


def _places(name: str) -> list[Path]:
    """The file of a top-level module or the folders of a package; none for a script, or for what can't be found."""
    try:
        spec = None if name == SCRIPT else find_spec(name)
    except ValueError:  # a module that was made in memory
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.origin and spec.has_location else [])
    return [Path(place).absolute() for place in places]


def _source_files(name: str) -> Iterator[SourceFile]:
    """The Python files of a top-level module or package, unless it is installed."""
    if name in _OURS or name in sys.stdlib_module_names:
        return
    for place in _places(name):
        is_installed = any(place.parent.glob("*.dist-info"))
        for path in [] if is_installed else [place, *sorted(place.rglob("*.py"))]:
            if path.suffix == ".py" and path.is_file():
                yield SourceFile(str(place.parent), path.relative_to(place.parent).as_posix(), path.read_bytes())


def _imports(source: bytes) -> Iterator[str]:
    """The top-level names in a file's import statements, also those inside functions."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a package may hold a broken file that nothing imports
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (_top(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield _top(node.module)
