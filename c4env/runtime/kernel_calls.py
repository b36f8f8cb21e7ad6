"""Lets one thread's kernel prepare a call that other threads make, none of them holding the GIL."""

from collections.abc import Hashable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba._dispatcher import compute_fingerprint
from numba.core import cgutils
from numba.extending import intrinsic

RAISED = -(2**63)  # the result of a call that raised an error

_WORD = ir.IntType(64)
_ENTRY = ir.FunctionType(_WORD, [_WORD] * 4)  # from the kernel, its packed arguments, start and stop to its result

_addresses: dict[Hashable, int] = {}


def address_of(work: Any, arguments: tuple[object, ...]) -> int:
    """Of the code of the kernel `work(start, stop, *arguments)`. It is 0 unless that returns an int or nothing."""
    # The fingerprint stands for their types, which take far longer to work out.
    key = work, compute_fingerprint(arguments)  # type: ignore[arg-type]
    if key not in _addresses:
        signature = (types.int64, types.int64, *map(numba.typeof, arguments))
        work.compile(signature)
        compiled = work.overloads[signature]
        fits = compiled.signature.return_type in (types.int64, types.none)
        _addresses[key] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name) if fits else 0
    return _addresses[key]


@intrinsic
def pack(typing: Any, arguments: Any) -> Any:
    """The `entry` and `packed` that `call` needs for a tuple of arguments. They hold until this kernel returns."""
    argument_types = (types.int64, types.int64, *arguments)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = cgutils.alloca_once_value(builder, values[0])
        entry = ir.Function(builder.module, _ENTRY, builder.module.get_unique_name("entry"))
        entry.linkage = "internal"
        inside, (address, place, start, stop) = ir.IRBuilder(entry.append_basic_block()), entry.args
        unpacked = cgutils.unpack_tuple(inside, inside.load(inside.inttoptr(place, packed.type), typ=values[0].type))
        work = inside.inttoptr(address, context.call_conv.get_function_type(types.int64, argument_types).as_pointer())
        status, result = context.call_conv.call_function(
            inside, work, types.int64, argument_types, [start, stop, *unpacked]
        )
        inside.ret(inside.select(status.is_error, _WORD(RAISED), result))
        return cgutils.pack_array(builder, [builder.ptrtoint(pointer, _WORD) for pointer in (entry, packed)])

    return types.UniTuple(types.int64, 2)(arguments), generate


@intrinsic
def call(typing: Any, entry: Any, address: Any, packed: Any, start: Any, stop: Any) -> Any:
    """`work(start, stop, *arguments)` for the kernel at `address`. One that returns nothing gives 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(builder.inttoptr(values[0], _ENTRY.as_pointer()), values[1:])

    return types.int64(*[types.int64] * 5), generate
