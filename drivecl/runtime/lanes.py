"""Eight float32 numbers as one value in compiled code, with `+`, `-` and `*`.

numba vectorises a long loop by itself, but leaves a loop of a few steps to its slow remainder. Where
`Lanes` meet a plain number, each lane meets it.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from drivecl.runtime.compiled import in_llvm

LANES = 8

type Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


_LANES = _LanesType()


def in_every_lane(builder: Any, number: Any, vector_type: Any = _VECTOR) -> Any:
    vector = builder.insert_element(vector_type(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), vector_type.count)(None))


def _lane_by_lane(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
            vectors = (
                value
                if kind == _LANES
                else in_every_lane(builder, context.cast(builder, value, kind, types.float32))
                for value, kind in zip(arguments, signature.args, strict=True)
            )
            return instruction(builder, *vectors)

        return _LANES(first, second), emit

    return in_llvm(typed)


def _define(operation: Any, instruction: str) -> None:
    compute = _lane_by_lane(lambda builder, *two: getattr(builder, instruction)(*two, flags=["contract"]))

    @overload(operation)
    def for_lanes(first, second):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda first, second: compute(first, second)) if _LANES in (first, second) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
lesser = _lane_by_lane(lambda builder, *two: builder.select(builder.fcmp_ordered("<", *two), *two))
greater = _lane_by_lane(lambda builder, *two: builder.select(builder.fcmp_ordered(">", *two), *two))


@in_llvm
def lane_numbers(_: Any) -> Any:
    """0 to 7."""
    return _LANES(), lambda *_: _VECTOR([float(lane) for lane in range(LANES)])


@in_llvm
def read(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` and the seven after it. Nothing checks that they are there."""
    return _LANES(array, index), lambda *call: call[1].load(_address(*call), align=4)


@in_llvm
def write(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, lanes), emit


def _address(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
    kind = signature.args[0]
    assert kind.dtype == types.float32
    array, index = (
        context.make_array(kind)(context, builder, arguments[0]),
        cgutils.unpack_tuple(builder, arguments[1]),
    )
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, index), _VECTOR.as_pointer()
    )
