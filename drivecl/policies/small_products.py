"""Products of small float32 matrices, for compiled code.

BLAS first copies both matrices into a layout of its own, which at these sizes costs about as much as the
product. This reads them where they lie, so the rows of one may even overlap. numba cannot be made to keep a
block of sums in vector registers, so that part is written in LLVM's instructions, for any processor.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from drivecl.arrays import Floats
from drivecl.runtime.compiled import in_llvm
from drivecl.runtime.lanes import in_every_lane

VECTOR_LENGTH = 16 if "+avx512f" in get_host_cpu_features() else 8
SET, ADD, RECTIFY = range(3)  # `out` becomes the product, grows by it, or becomes its ReLU

_SUMS = 12  # of a processor's 16 vector registers. The others hold what is multiplied.
_NUMBER, _INDEX = ir.FloatType(), ir.IntType(64)
_VECTOR = ir.VectorType(_NUMBER, VECTOR_LENGTH)


@njit(cache=True, nogil=True, fastmath=False)  # with a caller's fastmath, the ReLU may turn NaN into zero
def multiply(out: Floats, left: Floats, right: Floats, ending: int) -> None:
    """`left @ right`. The rows of `out` and `right` must be contiguous, and no shorter than a vector."""
    column, columns = 0, out.shape[1]
    while column < columns:
        # The last vector may overlap the one before it, so the two must be in one stripe.
        vectors = (columns - column + VECTOR_LENGTH - 1) // VECTOR_LENGTH
        if vectors == 3 or vectors > 4:
            _stripe(out, left, right, ending, column, 3)
            column += 3 * VECTOR_LENGTH
        else:
            _stripe(out, left, right, ending, column, 2)
            column += 2 * VECTOR_LENGTH


@in_llvm
def _stripe(_: Any, out: Any, left: Any, right: Any, ending: Any, column: Any, vectors: Any) -> Any:
    """All rows of the product, for a few vectors of its columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> None:
        matrices = [
            context.make_array(signature.args[one])(context, builder, arguments[one]) for one in range(3)
        ]
        rows, columns = cgutils.unpack_tuple(builder, matrices[0].shape)
        last = builder.sub(columns, _INDEX(VECTOR_LENGTH))
        starts = [
            builder.add(arguments[4], _INDEX(VECTOR_LENGTH * one)) for one in range(vectors.literal_value)
        ]
        starts[-1] = builder.select(builder.icmp_signed("<", starts[-1], last), starts[-1], last)
        height = _SUMS // len(starts)
        spare = builder.srem(rows, _INDEX(height))
        whole = builder.sub(rows, spare)
        with cgutils.for_range_slice(builder, _INDEX(0), whole, _INDEX(height)) as (top, _):
            _emit_block(builder, matrices, arguments[3], top, height, starts)
        for count in range(1, height):
            with builder.if_then(builder.icmp_signed("==", spare, _INDEX(count))):
                _emit_block(builder, matrices, arguments[3], whole, count, starts)

    return types.void(out, left, right, types.intp, types.intp, vectors), emit


def _emit_block(
    builder: Any, matrices: Sequence[Any], ending: Any, top: Any, height: int, starts: Sequence[Any]
) -> None:
    """`height` rows from `top`, and a vector of columns at each of `starts`. Their sums stay in registers."""
    out, left, right = matrices

    def vectors_in(matrix: Any, row: Any) -> list[Any]:
        first = _address(builder, matrix, row, _INDEX(0))
        return [builder.bitcast(builder.gep(first, [start]), _VECTOR.as_pointer()) for start in starts]

    rows = [builder.add(top, _INDEX(one)) for one in range(height)]
    sums = [[cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in starts] for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(left.shape, 1)) as term:
        factors = [builder.load(place, align=4) for place in vectors_in(right, term.index)]
        for row, own in zip(rows, sums, strict=True):
            number = in_every_lane(builder, builder.load(_address(builder, left, row, term.index)), _VECTOR)
            for total, factor in zip(own, factors, strict=True):
                product = builder.fmul(number, factor, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for kind in (SET, ADD, RECTIFY):
        with builder.if_then(builder.icmp_signed("==", ending, _INDEX(kind))):
            for row, own in zip(rows, sums, strict=True):
                places = vectors_in(out, row)
                # All are read before any is written, since the last two may overlap.
                ended = [
                    _ended(builder, kind, builder.load(total), place)
                    for total, place in zip(own, places, strict=True)
                ]
                for vector, place in zip(ended, places, strict=True):
                    builder.store(vector, place, align=4)


def _ended(builder: Any, kind: int, total: Any, place: Any) -> Any:
    if kind == ADD:
        return builder.fadd(total, builder.load(place, align=4))
    if kind == RECTIFY:  # NaN stays NaN
        return builder.select(builder.fcmp_ordered("<", total, _VECTOR(None)), _VECTOR(None), total)
    return total


def _address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    down, across = cgutils.unpack_tuple(builder, matrix.strides)
    offset = builder.add(builder.mul(row, down), builder.mul(column, across))
    return builder.bitcast(
        builder.gep(builder.bitcast(matrix.data, cgutils.voidptr_t), [offset]), _NUMBER.as_pointer()
    )
