"""Sine and cosine for compiled code.

Calls to the C library would take half of a tick. This has no call and no branch, so the compiler
shares it between the two functions and overlaps it with other work. The absolute error is below
5e-16 for angles up to a million radians.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_PAIR = ir.VectorType(ir.DoubleType(), 2)
_FUSED = ("contract",)
# Adding this leaves the nearest whole number in the lowest bits.
ROUNDER = 1.5 * 2.0**52
# Whole multiples of the head are exact.
PI_HEAD = math.floor(math.pi * 2**30) / 2**30
PI_TAIL = math.pi - PI_HEAD + math.sin(math.pi)
# Taylor's series of sin(x) / x and cos(x), in x², less their first term.
SERIES = [
    [(-1) ** n / math.factorial(2 * n + 1), (-1) ** n / math.factorial(2 * n)] for n in range(1, 11)
]


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """With x = angle - n π, return (-1)ⁿ times both series, side by side in one register."""

    def fma(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)

    number, whole, lane = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
    rounded = fma(arguments[0], number(1 / math.pi), number(ROUNDER))
    n = builder.fsub(rounded, number(ROUNDER))
    x = fma(n, number(-PI_TAIL), fma(n, number(-PI_HEAD), arguments[0]))
    odd = builder.shl(builder.bitcast(rounded, whole), whole(63))
    sign = builder.bitcast(builder.or_(odd, builder.bitcast(number(1.0), whole)), number)

    def pair(first: Any, second: Any) -> Any:
        half = builder.insert_element(_PAIR(ir.Undefined), first, lane(0))
        return builder.insert_element(half, second, lane(1))

    square = power = builder.fmul(pair(x, x), pair(x, x))
    terms = [_PAIR(coefficients) for coefficients in SERIES]
    while len(terms) > 1:
        # Estrin's scheme, whose steps do not wait for each other as Horner's do.
        joined = [fma(high, power, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, power = joined + terms[2 * len(joined) :], builder.fmul(power, power)
    first = pair(builder.fmul(sign, x), sign)
    both = fma(builder.fmul(first, square), terms[0], first)
    values = [builder.extract_element(both, lane(index)) for index in range(2)]
    return context.make_tuple(builder, signature.return_type, values)


def _declare(context: Any, angle: Any) -> Any:
    return types.UniTuple(types.float64, 2)(types.float64), _emit


fast_sincos = intrinsic(_declare)
