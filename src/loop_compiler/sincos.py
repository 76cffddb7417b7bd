"""Sine and cosine without a call or a branch. The C library's would take half of a tick.

The absolute error is below 5e-16 for angles up to a million radians.
"""

import math
from typing import Any

from loop_compiler.vector_code import FLOAT, INT, Vector, VectorCode

# Adding this leaves the nearest whole number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
# Whole multiples of the head are exact.
_PI_HEAD = math.floor(math.pi * 2**30) / 2**30
_PI_TAIL = math.pi - _PI_HEAD + math.sin(math.pi)
# Taylor's series of sin(x) / x and of cos(x), in x², less their first term.
_SERIES = [[(-1) ** n / math.factorial(2 * n + odd) for n in range(1, 11)] for odd in (1, 0)]


def fast_sincos(code: VectorCode, angle: Vector) -> tuple[Vector, Vector]:
    """With x = angle - n π, return (-1)ⁿ times the two series in x."""

    def multiply_add(a: Any, b: Any, c: Any) -> Vector:
        return code.arithmetic("+", code.arithmetic("*", a, b), c)

    rounded = multiply_add(angle, 1 / math.pi, _ROUNDER)
    n = code.arithmetic("-", rounded, _ROUNDER)
    x = multiply_add(n, -_PI_TAIL, multiply_add(n, -_PI_HEAD, angle))
    sign_bit = code.arithmetic("<<", code.convert("bitcast", rounded, INT), 63)
    square, results = code.arithmetic("*", x, x), []
    for first, coefficients in zip((x, 1.0), _SERIES, strict=True):
        terms: list[Any] = list(coefficients)
        power = square
        while len(terms) > 1:
            # Estrin's scheme, whose steps do not wait for each other as Horner's do.
            pairs = zip(terms[::2], terms[1::2], strict=False)
            joined = [multiply_add(high, power, low) for low, high in pairs]
            terms, power = joined + terms[2 * len(joined) :], code.arithmetic("*", power, power)
        value = multiply_add(code.arithmetic("*", first, square), terms[0], first)
        signed = code.arithmetic("^", code.convert("bitcast", value, INT), sign_bit)
        results.append(code.convert("bitcast", signed, FLOAT))
    return results[0], results[1]
