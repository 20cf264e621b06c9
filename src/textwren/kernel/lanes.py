"""Eight floats in one register, and prefetching.

Rows here are short (a score per label, a small embedding), and for short rows LLVM's own vectoriser falls back to
scalar code. Indexes count elements from the start of a contiguous array, and nothing checks their bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from textwren.kernel.compile import intrinsic

LANES = 8
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSED = ("contract",)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


_lanes = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), build


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight neighbours of a float32 or signed integer array, as floats."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        address = builder.bitcast(_address(context, builder, signature, arguments), stored.as_pointer())
        values = builder.load(address, align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, _VECTOR)

    return _lanes(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(arguments[2], address, align=1)

    return (types.void(array, types.intp, _lanes), build) if array.dtype == types.float32 else None


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)([0] * LANES))

    return _lanes(types.float32), build


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for step in (4, 2, 1):
            partners = ir.VectorType(_INT, LANES)([lane ^ step for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, _INT(0))

    return types.float32(_lanes), build


@intrinsic
def larger(typing: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), build


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FUSED)

        return _lanes(_lanes, _lanes), build

    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 - Numba wants the two alike
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.mul,), "fmul")
