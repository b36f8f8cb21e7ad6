"""A hash of every source that a kernel can take in.

Numba alone would miss a change to a function that a cached kernel calls in another file.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

_OURS = "c4"  # the prefix of the packages whose code a kernel may take in


@cache
def fingerprint(module: str) -> str:
    """Of a module and of all that it imports from this project, directly or not."""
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
