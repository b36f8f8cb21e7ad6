"""Unsigned integers of 128 bits, for kernels. Numba compiles a kernel anew for them, so none is written twice.

In NumPy one is a `WIDE`: 16 plain bytes, which can be copied, compared and sorted, though not by size. In a kernel it
has an integer's operators, and an int64 that meets one is widened with its sign. Nothing but `low_word` narrows it.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.numpy_support import FROM_DTYPE

WIDE = np.dtype("V16")

_WORD, _BOTH = ir.IntType(64), ir.IntType(128)
_STORED = ir.ArrayType(_WORD, 2)  # the low word first. As an i128 it would have to lie at a multiple of 16 bytes


class _WideType(types.DType):
    """A record can hold only types to which Numba gives a NumPy type of their size. This base class lends it one."""

    bitwidth = 128

    def __init__(self) -> None:
        super().__init__(types.CharSeq(WIDE.itemsize))
        self.name = "wide"

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None


WIDE_TYPE = _WideType()
FROM_DTYPE[WIDE] = WIDE_TYPE  # type: ignore[index]


def _low(builder: Any, value: Any) -> Any:
    return builder.trunc(value, _WORD)


def _high(builder: Any, value: Any) -> Any:
    return _WORD(0) if value.type == _WORD else builder.trunc(builder.lshr(value, _BOTH(64)), _WORD)


def _joined(builder: Any, low: Any, high: Any) -> Any:
    return builder.or_(builder.zext(low, _BOTH), builder.shl(builder.zext(high, _BOTH), _BOTH(64)))


@register_model(_WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide: _WideType) -> None:
        super().__init__(manager, wide, _BOTH)

    def get_data_type(self) -> Any:
        return _STORED

    def as_data(self, builder: Any, value: Any) -> Any:
        stored = builder.insert_value(_STORED(ir.Undefined), _low(builder, value), 0)
        return builder.insert_value(stored, _high(builder, value), 1)

    def from_data(self, builder: Any, stored: Any) -> Any:
        return _joined(builder, builder.extract_value(stored, 0), builder.extract_value(stored, 1))


@unbox(_WideType)
def _refuse_argument(wide: Any, given: Any, caller: Any) -> Any:
    caller.pyapi.err_set_string("PyExc_TypeError", "Python can pass wide integers to a kernel only in an array.")
    return NativeValue(_BOTH(0), is_error=ir.IntType(1)(1))


@lower_cast(types.Integer, _WideType)
def _widen(context: Any, builder: Any, given: Any, wide: Any, value: Any) -> Any:
    return builder.sext(context.cast(builder, value, given, types.int64), _BOTH)


def width_of(*operands: Any) -> Any:
    """The Numba type in which these operands are worked on."""
    return WIDE_TYPE if WIDE_TYPE in operands else types.int64


def _define(symbols: tuple[Any, ...], result: Any, emit: Any, *forms: tuple[type, ...]) -> None:
    def fits(*given: Any) -> Any:
        return result if any(all(map(isinstance, given, form)) for form in forms) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, value, given, WIDE_TYPE) for value, given in operands))

    typer = (lambda value: fits(value)) if len(forms[0]) == 1 else (lambda left, right: fits(left, right))
    for symbol in symbols:
        type_callable(symbol)(lambda context: typer)
        for form in forms:
            lower_builtin(symbol, *form)(generate)


_ALONE, _SHIFTED = (_WideType,), (_WideType, types.Integer)
_MIXED = (_WideType, _WideType), (_WideType, types.Integer), (types.Integer, _WideType)

_define((operator.and_, operator.iand), WIDE_TYPE, ir.IRBuilder.and_, *_MIXED)
_define((operator.or_, operator.ior), WIDE_TYPE, ir.IRBuilder.or_, *_MIXED)
_define((operator.xor, operator.ixor), WIDE_TYPE, ir.IRBuilder.xor, *_MIXED)
_define((operator.add,), WIDE_TYPE, ir.IRBuilder.add, *_MIXED)
_define((operator.sub,), WIDE_TYPE, ir.IRBuilder.sub, *_MIXED)
_define((operator.mul,), WIDE_TYPE, ir.IRBuilder.mul, *_MIXED)
_define((operator.lshift, operator.ilshift), WIDE_TYPE, ir.IRBuilder.shl, _SHIFTED)
_define((operator.rshift, operator.irshift), WIDE_TYPE, ir.IRBuilder.lshr, _SHIFTED)
_define((operator.invert,), WIDE_TYPE, ir.IRBuilder.not_, _ALONE)
_define((operator.neg,), WIDE_TYPE, ir.IRBuilder.neg, _ALONE)
_define((operator.eq,), types.boolean, lambda b, x, y: b.icmp_unsigned("==", x, y), *_MIXED)
_define((operator.ne,), types.boolean, lambda b, x, y: b.icmp_unsigned("!=", x, y), *_MIXED)
_define((operator.lt,), types.boolean, lambda b, x, y: b.icmp_unsigned("<", x, y), *_MIXED)
_define((operator.le,), types.boolean, lambda b, x, y: b.icmp_unsigned("<=", x, y), *_MIXED)
_define((bool, operator.truth), types.boolean, lambda b, x: b.icmp_unsigned("!=", x, _BOTH(0)), _ALONE)
_define((operator.not_,), types.boolean, lambda b, x: b.icmp_unsigned("==", x, _BOTH(0)), _ALONE)


# The rest take an int64 as well, and then cost nothing.


@intrinsic
def word_count(typing: Any, number: Any) -> Any:
    """1 or 2. It is a constant, so a branch on it leaves no code for the other width."""
    width = width_of(number)
    return types.int64(width), lambda context, builder, signature, values: _WORD(width.bitwidth // 64)


@intrinsic
def low_word(typing: Any, number: Any) -> Any:
    return types.int64(width_of(number)), lambda context, builder, signature, values: _low(builder, values[0])


@intrinsic
def high_word(typing: Any, number: Any) -> Any:
    """0 for an int64."""
    return types.int64(width_of(number)), lambda context, builder, signature, values: _high(builder, values[0])


@intrinsic
def with_low_word(typing: Any, number: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _joined(builder, values[1], _high(builder, values[0])) if number == WIDE_TYPE else values[1]

    return width_of(number)(width_of(number), types.int64), generate


def _place(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(words.data, [values[1]]), context.get_data_type(signature.args[2]).as_pointer())


@intrinsic
def read_words(typing: Any, words: Any, index: Any, like: Any) -> Any:
    """The number, as wide as `like`, that starts at `words[index]` in a flat and C-ordered int64 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.unpack_value(builder, signature.return_type, _place(context, builder, signature, values))

    return (width_of(like)(words, types.int64, width_of(like)), generate) if words.layout == "C" else None


@intrinsic
def write_words(typing: Any, words: Any, index: Any, number: Any) -> Any:
    """The other way round from `read_words`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.pack_value(builder, signature.args[2], values[2], _place(context, builder, signature, values))
        return context.get_dummy_value()

    return (types.void(words, types.int64, width_of(number)), generate) if words.layout == "C" else None
