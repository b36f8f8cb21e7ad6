"""Keeps compiled kernels between processes, in ROOT/kernels/INSTALLED_MODULE/SOURCES/KERNEL.

Each file has its own key and checksum, and no index points to it. So whatever other processes or a full disk do to the
folder, code is only ever used for the key that it was compiled for. Anything else costs a compile, and nothing more.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from c4env.runtime.fingerprint import fingerprint

_UNUSED_SECONDS = 30 * 24 * 3600  # after which a module's kernels are taken to be those of a removed installation
_OUR_FOLDER = re.compile(r"[0-9a-f]{16}")
_CHECKSUM_BYTES = 32


class KernelCache:
    """It takes the place of a Numba function's own cache, and has the members that Numba uses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__, function.__code__.co_firstlineno, fingerprint(function.__module__)
        self.cache_path = _folder(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        key = self._key(signature, context.codegen())
        if self.cache_path is None or not (stored := _read(self.cache_path / _hashed(key))) or stored[0] != key:
            return None
        with suppress(OSError):
            os.utime(self.cache_path.parent)  # marks it as in use
        return CompileResult._rebuild(context, *stored[1], referenced_envs=())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self.cache_path is None or compiled.library.has_dynamic_globals:  # those are addresses in this process
            return
        key = self._key(signature, compiled.codegen)
        *code, _ = compiled._reduce()  # the last would import the modules of all its pieces, and no kernel needs them
        with suppress(OSError):
            _clear_outdated(self.cache_path)
            _write(self.cache_path / _hashed(key), dumps((key, code)))

    def _key(self, signature: Any, codegen: Any) -> tuple[object, ...]:
        return self._name, signature, codegen.magic_tuple()  # the last names the processor


def cache_root() -> Path | None:
    try:
        root = Path(os.environ.get("C4_CACHE") or numba.config.CACHE_DIR or user_cache_path("c4env")).expanduser()
    except RuntimeError:  # there is no home folder
        return None
    return root.absolute()


def _folder(module: str) -> Path | None:
    if (root := cache_root()) is None:
        return None
    installed = sys.modules[module].__file__, sys.version, numba.__version__
    return root / "kernels" / _hashed(installed) / fingerprint(module)


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _read(path: Path) -> Any:
    with suppress(OSError, ImportError, AttributeError):  # the last two: a type in its key has since been moved
        data = path.read_bytes()
        checksum, payload = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() == checksum:
            return pickle.loads(payload)
    return None


def _write(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
    try:
        partial.write_bytes(hashlib.sha256(payload).digest() + payload)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def _clear_outdated(folder: Path) -> None:
    """Remove the kernels of the module's earlier sources, and those of any module that is no longer used."""
    outdated = [other for other in folder.parent.glob("*") if other != folder]
    for module in folder.parents[1].glob("*"):
        with suppress(OSError):  # another process is clearing it
            if _OUR_FOLDER.fullmatch(module.name) and time.time() - module.stat().st_mtime > _UNUSED_SECONDS:
                outdated.append(module)
    for other in outdated:
        shutil.rmtree(other, ignore_errors=True)
