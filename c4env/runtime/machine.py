"""Single processor instructions for kernels. LLVM has a portable form of each, with the same result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from c4env.runtime.wide import width_of

_WORD = ir.IntType(64)
_INT = types.int64


def _instruction(result: Any, operands: int, emit: Any) -> Any:
    """An operation on one to three int64 values; `emit` takes LLVM's builder and the operands."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = emit(builder, *values)
        return context.get_dummy_value() if result is types.void else value

    def unary(context: Any, a: Any) -> Any:
        return result(_INT), generate

    def binary(context: Any, a: Any, b: Any) -> Any:
        return result(_INT, _INT), generate

    def ternary(context: Any, a: Any, b: Any, c: Any) -> Any:
        return result(_INT, _INT, _INT), generate

    return intrinsic((unary, binary, ternary)[operands - 1])


def _counting(emit: Any) -> Any:
    """An operation that gives an int64 for one number of either width."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.trunc(emit(builder, *values), _WORD)

    return intrinsic(lambda context, bits: (_INT(width_of(bits)), generate))


def _wrapping(emit: Any) -> Any:
    """An operation on two numbers of either width."""

    def typer(context: Any, x: Any, y: Any) -> Any:
        width = width_of(x, y)
        return width(width, width), lambda context, builder, signature, values: emit(builder, *values)

    return intrinsic(typer)


def _pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _WORD.as_pointer())


def _load_byte(builder: Any, address: Any) -> Any:
    byte = ir.IntType(8)
    return builder.sext(builder.load(builder.inttoptr(address, byte.as_pointer()), typ=byte), _WORD)


def _store_byte(builder: Any, address: Any, value: Any) -> None:
    byte = ir.IntType(8)
    builder.store(builder.trunc(value, byte), builder.inttoptr(address, byte.as_pointer()))


def _prefetch(builder: Any, address: Any, to_write: bool = False) -> None:
    small, byte_pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [byte_pointer, small, small, small])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(address, byte_pointer), small(int(to_write)), small(3), small(1)])


def _swap_if(builder: Any, address: Any, old: Any, new: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(_pointer(builder, address), old, new, "seq_cst", "seq_cst"), 1)


# The same number as a plain int64, where Numba would specialise a call on a constant.
plain = _instruction(_INT, 1, lambda b, number: number)

count_bits = _counting(lambda b, bits: b.ctpop(bits))
lowest_index = _counting(lambda b, bits: b.cttz(bits, ir.IntType(1)(0)))
leading_zeros = _instruction(_INT, 1, lambda b, bits: b.ctlz(bits, ir.IntType(1)(0)))

# Numba lets LLVM assume that signed arithmetic never overflows, and its `>>` copies the sign bit.
wrapping_add = _wrapping(lambda b, x, y: b.add(x, y))
wrapping_subtract = _wrapping(lambda b, x, y: b.sub(x, y))
wrapping_multiply = _instruction(_INT, 2, lambda b, x, y: b.mul(x, y))
shift_down = _instruction(_INT, 2, lambda b, x, y: b.lshr(x, y))

# Memory by address. Threads may share the words that they `load` and `store`: each access is atomic.
load = _instruction(_INT, 1, lambda b, address: b.load_atomic(_pointer(b, address), "monotonic", 8, typ=_WORD))
store = _instruction(types.void, 2, lambda b, address, x: b.store_atomic(x, _pointer(b, address), "monotonic", 8))
load_byte = _instruction(_INT, 1, _load_byte)
store_byte = _instruction(types.void, 2, _store_byte)
prefetch = _instruction(types.void, 1, _prefetch)
prefetch_to_write = _instruction(types.void, 1, lambda b, address: _prefetch(b, address, to_write=True))

# Atomic too, and what a thread wrote before one of these is there for the next thread that uses the word.
count_up = _instruction(_INT, 1, lambda b, address: b.atomic_rmw("add", _pointer(b, address), _WORD(1), "seq_cst"))
swap_if = _instruction(types.boolean, 3, _swap_if)  # (address, old, new): whether the word was `old`, and is now `new`


def by_address(kind: Any) -> tuple[Any, Any]:
    """The operations `write(value, address)` and `read(address)` for one Numba type. They keep no array alive."""

    def place(context: Any, builder: Any, address: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(kind).as_pointer())

    def store_value(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[0], place(context, builder, values[1]))
        return context.get_dummy_value()

    def load_value(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(place(context, builder, values[0]), typ=context.get_value_type(kind))

    def write(context: Any, value: Any, address: Any) -> Any:
        return types.void(kind, _INT), store_value

    def read(context: Any, address: Any) -> Any:
        return kind(_INT), load_value

    return intrinsic(write), intrinsic(read)


def bit_spreader(bits: list[int], width: int) -> Any:
    """An operation `(first, second, address)` that stores each listed bit as a byte, 0 or 1.

    The bits are counted through both numbers, each taken as `width` little-endian bits.
    """

    def vector(element: Any, values: list[int]) -> Any:
        return ir.Constant(ir.VectorType(element, len(values)), values)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, index, number = ir.IntType(8), ir.IntType(32), ir.IntType(width)
        both = vector(number, [0, 0])
        for place, value in enumerate(values[:2]):
            resize = builder.trunc if value.type.width > width else builder.zext
            both = builder.insert_element(both, resize(value, number), index(place))
        source = builder.bitcast(both, ir.VectorType(byte, width // 4))
        picked = builder.shuffle_vector(source, source, vector(index, [bit // 8 for bit in bits]))
        masked = builder.and_(picked, vector(byte, [1 << bit % 8 for bit in bits]))
        flags = builder.zext(builder.icmp_unsigned("!=", masked, vector(byte, [0] * len(bits))), masked.type)
        builder.store(flags, builder.inttoptr(values[2], masked.type.as_pointer()), align=1)
        return context.get_dummy_value()

    def typer(context: Any, first: Any, second: Any, address: Any) -> Any:
        return types.void(width_of(first), width_of(second), _INT), generate

    return intrinsic(typer)
