"""How hot paths are compiled.

Kernels run without Numba's reference counting, so they never allocate: the caller passes every array.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core import event
from numpy.typing import NDArray

from c4env.errors import InputError
from c4env.runtime.compiler import KernelCompiler, register_piece
from c4env.runtime.kernel_cache import KernelCache

Array = NDArray[Any]
P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call, keep the result on disk, and run it without the GIL."""
    if numba.config.DISABLE_JIT:
        return _refuse_to_run
    compiled = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return compiled


def _refuse_to_run(*_: Any, **__: Any) -> Any:
    raise InputError("NUMBA_DISABLE_JIT is set, and c4env's rules run only when compiled. Unset that variable.")


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a piece of the kernels that call it."""
    register_piece(function, forceinline=True, **_OPTIONS)
    return function


def piece(function: Callable[P, R]) -> Callable[P, R]:
    """`inline` for a function that is large or recursive, and so is called."""
    register_piece(function, **_OPTIONS)
    return function


class _CompileTimer(event.Listener):
    """Adds up the time for which any thread holds Numba's compiler, to compile a kernel or to load one."""

    def __init__(self) -> None:
        self.seconds = self._since = 0.0
        self._holds, self._lock = 0, threading.Lock()

    def on_start(self, _: object) -> None:
        with self._lock:
            self._holds += 1
            if self._holds == 1:
                self._since = time.monotonic()

    def on_end(self, _: object) -> None:
        with self._lock:
            if self._holds == 1:
                self.seconds += time.monotonic() - self._since
            self._holds = max(0, self._holds - 1)


_compiling = _CompileTimer()
event.register("numba:compiler_lock", _compiling)


def working_time() -> float:
    """Seconds on a clock that stands still while kernels are being compiled."""
    return time.monotonic() - _compiling.seconds


def on_compile(announce: Callable[[], object]) -> None:
    """Call `announce` for each function that is compiled, which happens when a kernel is missing from the cache."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
