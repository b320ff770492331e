"""An observation's zeros and ones are gathered as bits, and then written out in one pass.

Writing the floats takes most of an observation's time. This way each is written once, sixteen at
a time, and the few fractions are put in afterwards.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .._util.arrays import Array
from ..core.jit import kernel

Flags = (
    Array  # of 64-bit words. It lives on the stack, which lets the compiler keep it in registers.
)
_WORDS, _LANES, _CACHE_LINE = 16, 16, 64
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _define_new(_: Any) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        words = cgutils.alloca_once(builder, ir.ArrayType(_INT64, _WORDS))
        for word in range(_WORDS):
            builder.store(_INT64(0), cgutils.gep_inbounds(builder, words, 0, word))
        return cgutils.gep_inbounds(builder, words, 0, 0)

    return numba.types.CPointer(numba.uint64)(), emit


def _sixteen_flags(builder: Any, words: Any, first: int) -> Any:
    word, shift = divmod(first, 64)
    low, high = (builder.load(cgutils.gep(builder, words, word + step)) for step in (0, 1))
    bits = builder.lshr(low, _INT64(shift))
    if shift + _LANES > 64:
        bits = builder.or_(bits, builder.shl(high, _INT64(64 - shift)))
    return builder.bitcast(
        builder.trunc(bits, ir.IntType(_LANES)), ir.VectorType(ir.IntType(1), _LANES)
    )


def _define_write(_: Any, out: Any, start: Any, size: Any, flags: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        entries = builder.gep(
            context.make_array(out)(context, builder, arguments[0]).data, [arguments[1]]
        )
        lanes, last = (
            ir.VectorType(context.get_data_type(out.dtype), _LANES),
            size.literal_value - _LANES,
        )
        for first in *range(0, last, _LANES), last:  # the last overlaps the one before
            are_set = _sixteen_flags(builder, arguments[3], first)
            values = builder.select(are_set, lanes([1] * _LANES), lanes([0] * _LANES))
            builder.store(
                values,
                builder.bitcast(cgutils.gep(builder, entries, first), lanes.as_pointer()),
                align=1,
            )

    fits = (
        out.layout == "C"
        and isinstance(size, numba.types.IntegerLiteral)
        and size.literal_value >= _LANES
    )
    return (numba.void(out, numba.int64, size, flags), emit) if fits else None


def _define_prefetch(_: Any, rows: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        array = context.make_array(rows)(context, builder, arguments[0])
        place = builder.bitcast(builder.gep(array.data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [place, _INT32(1), _INT32(3), _INT32(1)])  # data, to write, and keep

    return numba.void(rows, numba.int64), emit


new_flags: Callable[[], Flags] = intrinsic(_define_new)
# `write_flags(out, start, size, flags)` fills `size` entries, which is a constant of at least 16.
write_flags: Callable[[Array, int, int, Flags], None] = intrinsic(prefer_literal=True)(
    _define_write
)
_prefetch: Callable[[Array, int], None] = intrinsic(_define_prefetch)
_unsigned: Callable[[Any], int] = numba.uint64


@kernel
def flag(flags: Flags, start: int, bits: int) -> None:
    """Set the entries from `start` on, by the bits of a number that is not negative."""
    word, shift = start >> 6, _unsigned(start & 63)
    flags[word] |= _unsigned(bits) << shift
    flags[word + 1] |= _unsigned(bits) >> _unsigned(1) >> (_unsigned(63) - shift)


@kernel
def fetch_next_row(row: Array, size: int) -> None:
    """Have the memory after this row fetched while the row is worked out. Past the end it does nothing."""
    for offset in range(size, 2 * size, _CACHE_LINE // 4):
        _prefetch(row, offset)
