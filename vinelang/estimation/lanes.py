"""A vector of 16 single-precision numbers, as a value that kernels can compute with.

The LTS search runs one start in each lane. LLVM maps the vector to whatever registers the processor
has, and keeps sums in them, which Numba's own vectoriser does not do for loops this short.
An array of vectors is a C-contiguous float32 array of shape (rows, LANES). Indices are not checked.
"""

import operator
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from vinelang.estimation.arrays import Singles

LANES = 16
FITS_ONE_REGISTER = "+avx512f" in get_host_cpu_features()
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)

# What a kernel holds when it holds a vector. It exists only in compiled code.
Vector = Any

# Callers do not pass an intrinsic's first argument, so its Python signature is hidden from type checkers.
_instruction: Callable[[Any], Callable[..., Any]] = intrinsic


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the vector starts, for arguments that begin with an array and a row."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[1]])


@_instruction
def load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _vector(array, types.intp), emit


@_instruction
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _vector), emit


@_instruction
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _vector(types.float32), emit


@_instruction
def if_below(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if left < right, and else `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return _vector(_vector, _vector, _vector, _vector), emit


@_instruction
def any_below(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_vector, _vector), emit


def _define_arithmetic(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _vector if left == right == _vector else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))

    for python_operator in operators:
        type_callable(python_operator)(lambda _: result_type)
        lower_builtin(python_operator, _VectorType, _VectorType)(emit)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul)
_define_arithmetic("fdiv", operator.truediv)


def vectors(*counts: int) -> list[Singles]:
    """Unset arrays of so many vectors each, aligned so that no vector straddles two cache lines."""
    memory = np.empty((sum(counts) + 1) * LANES, np.float32)
    skip = -(memory.ctypes.data // 4) % LANES
    rows = memory[skip : skip - LANES].reshape(-1, LANES)
    return [rows[end - count : end] for count, end in zip(counts, accumulate(counts), strict=True)]
