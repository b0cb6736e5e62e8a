"""A number type for kernels that holds one float64 for each of `LANES` neighbouring cells.

A kernel written with it reads as the scalar code for one cell and runs as SIMD code, with its
sums in registers, whatever the memory order and the number of predictors. numba's own vectoriser
handles innermost loops only, which would put the sums in memory.

Lanes have ``+ - * /`` and ``>`` with each other and with scalars; comparisons give masks.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from xregr.stats.core.lane_layout import LANES

# An intrinsic is called without its first parameter, which would mislead a type checker.
intrinsic: Any = extending.intrinsic

_INT, _INDEX = ir.IntType(64), ir.IntType(32)
_DOUBLES, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(1), LANES)
_WORDS = ir.VectorType(_INT, LANES)


class _Vector(types.Type):
    pass


_lanes, _mask = _Vector("lanes"), _Vector("mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _BITS if kind == _mask else _DOUBLES)


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INDEX, LANES), None))


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn ``emit(builder, *vectors)`` into a code generator that also takes scalars."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if isinstance(kind, _Vector)
            else _repeat(builder, context.cast(builder, value, kind, types.float64))
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return generate


def _define(operators: list[Any], result: _Vector, emit: Callable[..., Any]) -> None:
    for function in operators:
        type_callable(function)(lambda _: lambda a, b: result if _lanes in (a, b) else None)
        for pair in [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]:
            lower_builtin(function, *pair)(_elementwise(emit))


_define([operator.add, operator.iadd], _lanes, lambda b, x, y: b.fadd(x, y, flags=["contract"]))
_define([operator.sub, operator.isub], _lanes, lambda b, x, y: b.fsub(x, y, flags=["contract"]))
_define([operator.mul, operator.imul], _lanes, lambda b, x, y: b.fmul(x, y, flags=["contract"]))
_define([operator.truediv], _lanes, lambda b, x, y: b.fdiv(x, y))
_define([operator.gt], _mask, lambda b, x, y: b.fcmp_ordered(">", x, y))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    return _lanes(scalar), _elementwise(lambda builder, vector: vector)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return _lanes(mask, chosen, other), _elementwise(ir.IRBuilder.select)


@intrinsic
def differs(_: Any, value: Any, number: Any) -> Any:
    """The lanes of `value` that are neither NaN nor `number`."""
    return _mask(value, number), _elementwise(lambda b, x, y: b.fcmp_ordered("!=", x, y))


@intrinsic
def as_bits(_: Any, mask: Any) -> Any:
    """A mask in a form that `put` can store and `keep` can apply."""

    def emit(builder: Any, bits: Any) -> Any:
        return builder.bitcast(builder.sext(bits, _WORDS), _DOUBLES)

    return _lanes(mask), _elementwise(emit)


@intrinsic
def keep(_: Any, bits: Any, value: Any) -> Any:
    """`value` where `bits` are set, else 0. Cheaper than `where`."""

    def emit(builder: Any, *vectors: Any) -> Any:
        words = (builder.bitcast(vector, _WORDS) for vector in vectors)
        return builder.bitcast(builder.and_(*words), _DOUBLES)

    return _lanes(bits, value), _elementwise(emit)


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(builder: Any, bits: Any) -> Any:
        packed = builder.bitcast(bits, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", packed, packed.type(0))

    return types.boolean(mask), _elementwise(emit)


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    name = f"llvm.sqrt.v{LANES}f64"
    return _lanes(value), _elementwise(lambda builder, x: _call(builder, name, _DOUBLES, x))


def _slot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    index = [
        context.cast(builder, value, index_kind, types.intp)
        for value, index_kind in zip(
            cgutils.unpack_tuple(builder, arguments[1]), index_kinds, strict=True
        )
    ]
    array = context.make_array(kind)(context, builder, arguments[0])
    flat = index[0]
    for position, size in zip(
        index[1:], cgutils.unpack_tuple(builder, array.shape)[1:-1], strict=True
    ):
        flat = builder.add(builder.mul(flat, size), position)
    return builder.gep(builder.bitcast(array.data, _DOUBLES.as_pointer()), [flat])


def _holds_lanes(array: Any) -> bool:
    return array.layout == "C" and array.dtype == types.float64


@intrinsic
def get(_: Any, array: Any, index: Any) -> Any:
    """``array[index]`` of a C-ordered float64 array whose last axis is the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_slot(context, builder, signature, arguments), align=8)

    return (_lanes(array, index), generate) if _holds_lanes(array) else None


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """``array[index] = value``, the counterpart of `get`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _slot(context, builder, signature, arguments), align=8)

    return (types.void(array, index, _lanes), generate) if _holds_lanes(array) else None


def _each_layout(builder: Any, arguments: Any, emit: Callable[..., None]) -> None:
    """Branch on dtype and stride, and call ``emit(vector type, pointers)`` in each branch.

    Adjacent cells get one pointer to a vector. Others get a pointer a lane, with the lanes past
    the last cell repeating it. A stride of 0 has its own branch, which compiles to one load.
    """
    address, stride, cells, itemsize = arguments[:4]

    def for_dtype(element: Any, size: int) -> None:
        vector = ir.VectorType(element, LANES)
        adjacent = builder.and_(
            builder.icmp_signed("==", stride, _INT(size)),
            builder.icmp_signed(">=", cells, _INT(LANES)),
        )
        with builder.if_else(adjacent, likely=True) as (packed, apart):
            with packed:
                emit(vector, [builder.inttoptr(address, vector.as_pointer())])
            with apart, builder.if_else(builder.icmp_signed("==", stride, _INT(0))) as (one, many):
                with one:
                    emit(vector, [builder.inttoptr(address, element.as_pointer())] * LANES)
                with many:
                    pointers, at = [], address
                    for lane in range(1, LANES + 1):
                        pointers.append(builder.inttoptr(at, element.as_pointer()))
                        more = builder.icmp_signed(">", cells, _INT(lane))
                        at = builder.add(at, builder.select(more, stride, _INT(0)))
                    emit(vector, pointers)

    with builder.if_else(builder.icmp_signed("==", itemsize, _INT(4))) as (single, double):
        with single:
            for_dtype(ir.FloatType(), 4)
        with double:
            for_dtype(ir.DoubleType(), 8)


@intrinsic
def read(_: Any, address: Any, stride: Any, cells: Any, itemsize: Any) -> Any:
    """Load up to `cells` float32 or float64 values that lie `stride` bytes apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = cgutils.alloca_once(builder, _DOUBLES)

        def emit(vector: Any, pointers: list[Any]) -> None:
            loaded = [builder.load(pointer, align=1) for pointer in pointers]
            value = loaded[0]
            if len(loaded) > 1:
                value = ir.Constant(vector, ir.Undefined)
                for lane, scalar in enumerate(loaded):
                    value = builder.insert_element(value, scalar, _INDEX(lane))
            builder.store(value if vector == _DOUBLES else builder.fpext(value, _DOUBLES), result)

        _each_layout(builder, arguments, emit)
        return builder.load(result)

    return _lanes(*[types.int64] * 4), generate


@intrinsic
def write(_: Any, address: Any, stride: Any, cells: Any, itemsize: Any, value: Any) -> Any:
    """Store lanes where `read` would find them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def emit(vector: Any, pointers: list[Any]) -> None:
            value = arguments[4] if vector == _DOUBLES else builder.fptrunc(arguments[4], vector)
            if len(pointers) == 1:
                builder.store(value, pointers[0], align=1)
                return
            # Backwards, so that the last cell's own lane overwrites those that repeat it.
            for lane in reversed(range(LANES)):
                builder.store(builder.extract_element(value, _INDEX(lane)), pointers[lane], align=1)

        _each_layout(builder, arguments, emit)

    return types.void(*[types.int64] * 4, _lanes), generate


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for a cache line ahead of its use. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        for_reading, outer_cache, data = _INDEX(0), _INDEX(3), _INDEX(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, outer_cache, data)

    return types.void(types.int64), generate
