"""How hot paths are compiled and cached.

Kernels run without Numba's reference counting, so they never allocate: the caller passes every array.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray
from platformdirs import user_cache_path

Array = NDArray[Any]
P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call, keep the result on disk, and run it without the GIL.

    A recursive kernel must always get the same argument types, so pass it `machine.plain(0)` and never a literal:
    a second specialisation crashes the next process that loads the cache.
    """
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    users_folder = numba.config.CACHE_DIR
    root = Path(os.environ.get("C4_CACHE") or users_folder or user_cache_path("c4env"))
    folder = root / "kernels" / _digest(function.__module__)
    if _writable(folder):
        numba.config.CACHE_DIR = str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_folder
    return compiled


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a piece of the kernels that call it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def on_first_compile(announce: Callable[[], object]) -> None:
    """Call `announce` once, if and when a kernel is missing from the cache."""
    waiting = [announce]

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


@cache
def _digest(module: str) -> str:
    """A hash of a module and of all that it imports from this project.

    Numba alone would miss a change to a function that a cached kernel calls in another file.
    """
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = [name.decode() for name in re.findall(rb"^from (c4\w+\.[\w.]+) import", source, re.MULTILINE)]
    return hashlib.sha256(source + "".join(map(_digest, imported)).encode()).hexdigest()[:16]


@cache
def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
