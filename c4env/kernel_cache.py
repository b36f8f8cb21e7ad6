"""Where compiled kernels are kept between processes, and when they are out of date."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

_OURS = "c4"  # the prefix of the packages whose code a kernel may take in


class _ForgivingCache(FunctionCache):
    """The cache only saves time, so a damaged file or a full disk costs a compile and nothing more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling bytes that were cut short can raise almost anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index too, which `flush` can't have mended on a full disk
            super().save_overload(signature, compiled)


def keep_on_disk(compiled: Any) -> None:
    """Give a Numba function a cache in the folder for this version of its sources, if that can be written."""
    users_folder = numba.config.CACHE_DIR
    root = Path(os.environ.get("C4_CACHE") or users_folder or user_cache_path("c4env"))
    folder = root / "kernels" / _digest(compiled.py_func.__module__)
    if _writable(folder):
        numba.config.CACHE_DIR = str(folder)
        try:
            compiled._cache = _ForgivingCache(compiled.py_func)
        except RuntimeError:  # Numba could write to none of its folders
            pass
        finally:
            numba.config.CACHE_DIR = users_folder


@cache
def _digest(module: str) -> str:
    """A hash of a module and of all that it imports from this project, directly or not.

    Numba alone would miss a change to a function that a cached kernel calls in another file.
    """
    sources: dict[str, bytes] = {}
    waiting = [(module, Path(sys.modules[module].__file__ or ""))]
    while waiting:
        name, path = waiting.pop()
        if name not in sources:
            sources[name], imported = _read(name, path)
            waiting += imported
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:16]


@cache
def _read(module: str, path: Path) -> tuple[bytes, list[tuple[str, Path]]]:
    """A module's source, and the project's modules that it imports, with their files."""
    source = path.read_bytes()
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    names = {name for name in _imported(ast.parse(source), package) if name.startswith(_OURS)}
    return source, [(name, file) for name in names if (file := _file_of(name))]


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    """Every name that may be an imported module: in `from a import b`, both `a` and `a.b`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
    else:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imported(child, package)


@cache
def _file_of(module: str) -> Path | None:
    """Found without importing anything."""
    top, *rest = module.split(".")
    spec = find_spec(top)
    for folder in (spec and spec.submodule_search_locations) or ():
        place = Path(folder, *rest)
        for path in (place / "__init__.py", place.with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
