"""A hash of every source that a kernel can take in.

Numba alone would miss a change to a function that a cached kernel calls in another file.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

_OURS = "c4"  # the prefix of the packages whose code a kernel may take in
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*|.*)", re.MULTILINE)  # ten times as quick as parsing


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
    names = {name for name in _imported(source.decode(), package) if name.startswith(_OURS)}
    return source, [(name, file) for name in names if (file := _file_of(name))]


def _imported(source: str, package: str) -> Iterator[str]:
    """Every name that may be an imported module: in `from a import b`, both `a` and `a.b`."""
    for origin, listed in _IMPORT.findall(source):
        prefix = resolve_name(origin, package) if origin else ""
        yield from (prefix, *(f"{prefix}.{name}".strip(".") for name in re.findall(r"[\w.]+", listed)))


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
