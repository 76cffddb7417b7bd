"""The half of `loop_compiler.lanes` that imports Numba."""

import functools
import math
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.errors import NumbaError
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from loop_compiler import tuples
from loop_compiler.lanes import LANES, LanesDifferError
from loop_compiler.numba_backend import translate
from loop_compiler.numba_lane_type import INDEX, VECTOR, lanes, require
from loop_compiler.numba_sincos import PI_HEAD, PI_TAIL, ROUNDER, SERIES

_SINE, _COSINE = (tuple(series) for series in zip(*SERIES[::-1], strict=True))


def translate_lanes(function: FunctionType, anchor: Path | None) -> Any:
    def side_by_side(cases: Any, shared: Any) -> Any:
        return _apart(function(*(_together(cases) + shared)))

    compiled = translate(side_by_side, anchor, _substitute)  # type: ignore[arg-type]

    def call(cases: Any, shared: Any) -> Any:
        try:
            return compiled(cases, shared)
        except NumbaError as error:
            raise LanesDifferError("the function does something that lanes cannot") from error

    return call


def _with_numbers(kind: Any, old: Any, new: Any) -> Any:
    """Return a type with ``new`` wherever ``old`` is, however deep in tuples."""
    if isinstance(kind, types.BaseTuple):
        parts = [_with_numbers(part, old, new) for part in kind]
        return types.BaseTuple.from_types(parts, getattr(kind, "instance_class", None))
    return new if kind == old else types.unliteral(kind)


def _merge(context: Any, builder: Any, kind: Any, values: list[Any]) -> Any:
    """Make one value of a value for each lane. They may differ in their floats only."""
    if isinstance(kind, types.BaseTuple):
        parts = [
            _merge(context, builder, part, [builder.extract_value(v, index) for v in values])
            for index, part in enumerate(kind)
        ]
        return context.make_tuple(builder, _with_numbers(kind, types.float64, lanes), parts)
    if kind == types.float64:
        vector = VECTOR(ir.Undefined)
        for lane, value in enumerate(values):
            vector = builder.insert_element(vector, value, INDEX(lane))
        return vector
    for value in values[1:]:
        if value is not values[0]:
            require(context, builder, builder.icmp_signed("==", value, values[0]))
    return values[0]


def _pick(context: Any, builder: Any, kind: Any, value: Any, lane: int) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [
            _pick(context, builder, part, builder.extract_value(value, index), lane)
            for index, part in enumerate(kind)
        ]
        return context.make_tuple(builder, _with_numbers(kind, lanes, types.float64), parts)
    return builder.extract_element(value, INDEX(lane)) if kind == lanes else value


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Give all lanes the value of each plain float."""
    if isinstance(kind, types.BaseTuple):
        parts = [
            _widen(context, builder, part, builder.extract_value(value, index))
            for index, part in enumerate(kind)
        ]
        return context.make_tuple(builder, _with_numbers(kind, types.float64, lanes), parts)
    return context.cast(builder, value, kind, _with_numbers(kind, types.float64, lanes))


def _declare_together(_: Any, cases: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], lane) for lane in range(LANES)]
        return _merge(context, builder, cases.dtype, values)

    return _with_numbers(cases.dtype, types.float64, lanes)(cases), emit


def _declare_apart(_: Any, kind: Any) -> Any:
    result = types.UniTuple(_with_numbers(kind, lanes, types.float64), LANES)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        parts = [_pick(context, builder, kind, arguments[0], lane) for lane in range(LANES)]
        return context.make_tuple(builder, result, parts)

    return result(kind), emit


def _declare_wide(_: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _widen(context, builder, kind, arguments[0])

    return _with_numbers(kind, types.float64, lanes)(kind), emit


_together, _apart, _wide = map(intrinsic, (_declare_together, _declare_apart, _declare_wide))


@functools.cache
def _constructor(named: Any) -> Any:
    """Numba cannot unify named tuples, so each is made with lanes in place of all its floats."""

    def declare(_: Any, fields: Any) -> Any:
        result = types.BaseTuple.from_types(
            list(_with_numbers(fields, types.float64, lanes)), named
        )

        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return _widen(context, builder, fields, arguments[0])

        return result(fields), emit

    make = intrinsic(declare)
    return lambda *fields: make(fields)


def _reduced(angle: Any) -> Any:
    """Return angle - n π and (-1)ⁿ, for the nearest whole n."""
    n = (angle * (1 / math.pi) + ROUNDER) - ROUNDER
    odd = abs(n - 2 * ((n / 2 + ROUNDER) - ROUNDER))
    return angle - n * PI_HEAD - n * PI_TAIL, 1 - 2 * odd


def _series(coefficients: Any, square: Any) -> Any:
    """Odd and even powers are summed apart, so that neither sum waits for the other."""
    high, low = _wide(coefficients[:2])
    for index in range(2, len(coefficients), 2):
        high = high * (square * square) + coefficients[index]
        low = low * (square * square) + coefficients[index + 1]
    return (high * square + low) * square


def _sin(angle: Any) -> Any:
    x, sign = _reduced(angle)
    return sign * x * _series(_SINE, x * x) + sign * x


def _cos(angle: Any) -> Any:
    x, sign = _reduced(angle)
    return sign * _series(_COSINE, x * x) + sign


def _clamp(value: Any, lower: Any, upper: Any) -> Any:
    return min(max(value, lower), upper)


def _replaced(items: Any, index: int, item: Any) -> Any:
    return tuple_setitem(_wide(items), index, _wide(item))


_REPLACEMENTS = {math.sin: _sin, math.cos: _cos, tuples.clamp: _clamp, tuples.replaced: _replaced}


def _substitute(value: Any) -> Any:
    if isinstance(value, type) and issubclass(value, tuple):
        return _constructor(value)
    return _REPLACEMENTS.get(value, value)
