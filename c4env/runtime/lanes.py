"""Eight 32-bit numbers side by side, for kernels: one AVX2 register, or two on other processors.

`+` and `*` work lane by lane. Floats are never reordered or fused, so every processor gives the same result.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from c4env.runtime.kernels import Array, inline

LANES = 8
Lanes = Any  # exists only inside kernels

_CACHE_LINE = 64  # bytes
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.element).get_value_type(), LANES))


_FLOATS, _INTEGERS = _LanesType(types.float32), _LanesType(types.int32)


def aligned_empty(shape: tuple[int, ...], dtype: type) -> Array:
    """An array that starts on a cache line, so that reading eight lanes never takes two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return cache_aligned(np.empty(size + _CACHE_LINE, np.uint8))[:size].view(dtype).reshape(shape)


def cache_aligned(memory: Array) -> Array:
    """Bytes, from the first that starts a cache line."""
    return memory[-memory.ctypes.data % _CACHE_LINE :]


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array


def _define_operator(symbol: Any, on_floats: Any, on_integers: Any) -> None:
    @type_callable(symbol)
    def result_type(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _LanesType) and left == right else None

    @lower_builtin(symbol, _LanesType, _LanesType)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return (on_floats if signature.return_type == _FLOATS else on_integers)(builder, *values)


for _symbol in (operator.add, operator.iadd):
    _define_operator(_symbol, ir.IRBuilder.fadd, ir.IRBuilder.add)
_define_operator(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul)


def _lanes_of(row: Any) -> _LanesType:
    if row.ndim != 1 or row.layout != "C" or row.dtype.bitwidth != 32:
        raise TypeError(f"lanes need a contiguous row of 32-bit numbers, not {row}")
    return _FLOATS if row.dtype == types.float32 else _INTEGERS


def _pointer(context: Any, builder: Any, row_type: Any, row: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(row_type)(context, builder, row).data, [start])
    return builder.bitcast(first, context.get_value_type(_lanes_of(row_type)).as_pointer())


def _shuffled(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.Constant(ir.VectorType(_INDEX, LANES), order))


@intrinsic
def load_lanes(typing: Any, row: Any, start: Any) -> Any:
    """`row[start : start + 8]`, with no check of the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, row, *values)
        return builder.load(pointer, align=4, typ=context.get_value_type(signature.return_type))

    return _lanes_of(row)(row, types.int64), generate


@intrinsic
def store_lanes(typing: Any, row: Any, start: Any, lanes: Any) -> Any:
    """`row[start : start + 8] = lanes`, with no check of the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, row, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(row, types.int64, _lanes_of(row)), generate


@intrinsic
def repeated(typing: Any, number: Any) -> Any:
    """A number in every lane, as a float32 or an int32."""
    result = _FLOATS if isinstance(number, types.Float) else _INTEGERS

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = ir.Constant(context.get_value_type(result), None)
        return _shuffled(builder, builder.insert_element(zeros, values[0], _INDEX(0)), [0] * LANES)

    return result(result.element), generate


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """One lane's number."""
    return lanes.element(lanes, types.int64), lambda context, builder, _, values: builder.extract_element(*values)


@intrinsic
def with_lane(typing: Any, lanes: Any, index: Any, number: Any) -> Any:
    """A copy with another number in one lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[2], values[1])

    return lanes(lanes, types.int64, lanes.element), generate


@intrinsic
def where_positive(typing: Any, test: Any, lanes: Any) -> Any:
    """The floats of `lanes` where those of `test` are above 0, and 0 elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = ir.Constant(values[0].type, None)
        return builder.select(builder.fcmp_ordered(">", values[0], zeros), values[1], zeros)

    return _FLOATS(_FLOATS, _FLOATS), generate


@intrinsic
def lane_sum(typing: Any, lanes: Any) -> Any:
    """The sum of the eight floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for distance in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [index ^ distance for index in range(LANES)]))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_FLOATS), generate


def _folding(distance: int) -> Any:
    """One stage of `lane_sum` for two sets of floats at once, each of which gets half of the result's lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        own = [index + LANES * bool(index & distance) for index in range(LANES)]
        orders = (ir.Constant(ir.VectorType(_INDEX, LANES), order) for order in (own, [i ^ distance for i in own]))
        return builder.fadd(*(builder.shuffle_vector(*values, order) for order in orders))

    def fold(typing: Any, first: Any, second: Any) -> Any:
        return _FLOATS(_FLOATS, _FLOATS), generate

    return intrinsic(fold)


_fold_4, _fold_2, _fold_1 = map(_folding, (4, 2, 1))


@inline
def dot_products(rows: Array, start: int, lanes: Lanes) -> Lanes:
    """In lane k, exactly `lane_sum(load_lanes(rows[k], start) * lanes)`, for a third of the work."""
    a = _fold_4(load_lanes(rows[0], start) * lanes, load_lanes(rows[4], start) * lanes)
    b = _fold_4(load_lanes(rows[1], start) * lanes, load_lanes(rows[5], start) * lanes)
    c = _fold_4(load_lanes(rows[2], start) * lanes, load_lanes(rows[6], start) * lanes)
    d = _fold_4(load_lanes(rows[3], start) * lanes, load_lanes(rows[7], start) * lanes)
    return _fold_1(_fold_2(a, c), _fold_2(b, d))


@intrinsic
def as_floats(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(_FLOATS))

    return _FLOATS(_INTEGERS), generate


@intrinsic
def as_integers(typing: Any, lanes: Any) -> Any:
    """The nearest integers. Each float must fit into an int32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(values[0].type, [values[0].type])
        nearest = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.rint.v{LANES}f32")
        return builder.fptosi(builder.call(nearest, values), context.get_value_type(_INTEGERS))

    return _INTEGERS(_FLOATS), generate


@inline
def add_lanes(row: Array, start: int, lanes: Lanes) -> None:
    """`row[start : start + 8] += lanes`, with no check of the bounds."""
    store_lanes(row, start, load_lanes(row, start) + lanes)
