"""Sine and cosine without a call or a branch. The C library's would take half of a tick.

The absolute error is below 5e-16 for angles up to a million radians.
"""

import math
from collections.abc import Sequence
from typing import Any

from loop_compiler.vector_code import FLOAT, INT, Vector, VectorCode

# Adding this leaves the nearest whole number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
# Whole multiples of the head are exact.
_PI_HEAD = math.floor(math.pi * 2**30) / 2**30
_PI_TAIL = math.pi - _PI_HEAD + math.sin(math.pi)
# Taylor's series of sin(x) / x and of cos(x), in x², less their first term. The terms beyond these
# are folded into them, by Chebyshev economization for |x| ≤ π/2.
_SERIES = (
    (-0.16666666666666666, -0.5),
    (0.008333333333333316, 0.04166666666666633),
    (-0.00019841269841254988, -0.0013888888888860737),
    (2.755731921916633e-06, 2.48015872924527e-05),
    (-2.5052107617354547e-08, -2.7557317768071354e-07),
    (1.6058977333762949e-10, 2.0876630912047494e-09),
    (-7.643970924523179e-13, -1.1464691200889691e-11),
    (2.7314520351292733e-15, 4.627691212653079e-14),
)


def fast_sincos(code: VectorCode, angle: Vector) -> tuple[Vector, Vector]:
    """With x = angle - n π, return (-1)ⁿ times the two series in x."""

    def multiply_add(a: Any, b: Any, c: Any) -> Vector:
        return code.arithmetic("+", code.arithmetic("*", a, b), c)

    def signed_series(first: Vector, terms: Sequence[Any]) -> Vector:
        signed = code.arithmetic("^", code.convert("bitcast", first, INT), sign_bit)
        first, power = code.convert("bitcast", signed, FLOAT), square
        while len(terms) > 1:
            # Estrin's scheme, whose steps do not wait for each other as Horner's do.
            pairs = zip(terms[::2], terms[1::2], strict=True)
            terms = [multiply_add(high, power, low) for low, high in pairs]
            power = code.arithmetic("*", power, power)
        return multiply_add(code.arithmetic("*", first, square), terms[0], first)

    # A single angle leaves room in its register, so both series are summed at once.
    is_single, angle = angle.width == 1, code.cast(angle, FLOAT, 2)
    rounded = multiply_add(angle, 1 / math.pi, _ROUNDER)
    n = code.arithmetic("-", rounded, _ROUNDER)
    x = multiply_add(n, -_PI_TAIL, multiply_add(n, -_PI_HEAD, angle))
    sign_bit = code.arithmetic("<<", code.convert("bitcast", rounded, INT), 63)
    square = code.arithmetic("*", x, x)
    if is_single:
        first = code.gathered((code.elements(x)[0], 1.0))
        sine, cosine = code.elements(signed_series(first, list(map(code.gathered, _SERIES))))
        return sine, cosine
    sines, cosines = zip(*_SERIES, strict=True)
    return signed_series(x, sines), signed_series(code.cast(1.0, FLOAT), cosines)
