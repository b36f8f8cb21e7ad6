"""Numba's compiler, without the work that a kernel doesn't need. It uses some of Numba's private members.

Left alone, Numba optimises every small function and makes its machine code, and then does both again within each of
its callers. Here a piece is only simplified, and a whole kernel is optimised once.
"""

import gc
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import models, register_model

_NEEDLESS = InlineClosureLikes, NopythonRewrites  # they serve closures, and expressions that allocate arrays


class _KernelCode(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _PieceCode(JITCodeLibrary):
    """It is only ever linked into a kernel. Unless it is simplified first, some kernels are a fifth slower."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized, self._codegen = True, SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class KernelCompiler(Compiler):
    code: type = _KernelCode

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _NEEDLESS]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()  # Numba makes millions of small objects, and looking through them takes a fifth of its time
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _PieceCompiler(KernelCompiler):
    code = _PieceCode


class _PieceType(types.Dispatcher):
    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        """Otherwise it is compiled again for each literal number that it is given."""
        return super().get_call_type(context, tuple(map(unliteral, arguments)), keywords)


register_model(_PieceType)(models.OpaqueModel)
_pieces: list[Any] = []  # their types hold only weak references


def register_piece(function: Callable[..., Any], **options: Any) -> None:
    """Let kernels call a function, which for Python stays as it is."""
    _pieces.append(numba.njit(pipeline_class=_PieceCompiler, no_cpython_wrapper=True, **options)(function))
    infer_global(function, _PieceType(_pieces[-1]))
