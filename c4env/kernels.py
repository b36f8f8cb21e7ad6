"""How hot paths are compiled.

Kernels run without Numba's reference counting, so they never allocate: the caller passes every array.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

from c4env.kernel_cache import keep_on_disk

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
    keep_on_disk(compiled)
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
