"""A Numba type that is one float for each of several cases, in the lanes of a vector register.

Arithmetic works on all lanes at once. Whatever needs one answer, such as a comparison or an index,
raises `LanesDifferError` unless all lanes give the same.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel.models import PrimitiveModel
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, lower_cast, register_model

from loop_compiler.lanes import LANES, LanesDifferError

VECTOR = ir.VectorType(ir.DoubleType(), LANES)
INDEX = ir.IntType(32)
_MASK = ir.IntType(LANES)
_NUMBERS = (types.Float, types.Integer, types.Boolean)


class Lanes(types.Type):  # type: ignore[misc]
    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, _NUMBERS) else None


class _Model(PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


lanes = Lanes("lanes")
register_model(Lanes)(_Model)


def require(context: Any, builder: Any, condition: Any) -> None:
    with cgutils.if_unlikely(builder, builder.not_(condition)):
        context.call_conv.return_user_exc(builder, LanesDifferError, ())


def _spread(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(VECTOR(ir.Undefined), number, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, LANES)(None))


def _agreed(context: Any, builder: Any, answers: Any) -> Any:
    mask = builder.bitcast(answers, _MASK)
    any_true = builder.icmp_unsigned("!=", mask, _MASK(0))
    with builder.if_then(any_true):
        require(context, builder, builder.icmp_unsigned("==", mask, _MASK(-1)))
    return any_true


def _single(context: Any, builder: Any, vector: Any) -> Any:
    first = builder.extract_element(vector, INDEX(0))
    same = builder.fcmp_ordered("==", vector, _spread(context, builder, types.float64, None, first))
    require(context, builder, builder.icmp_unsigned("==", builder.bitcast(same, _MASK), _MASK(-1)))
    return first


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, vectors)


def _declare(function: Any, choose: Callable[[Any], Any]) -> None:
    """``choose`` gives the signature for arguments of which some are lanes, or None."""

    def generic(_: Any, arguments: Any, keywords: Any) -> Any:
        return choose(arguments) if lanes in arguments and not keywords else None

    infer_global(function)(type("LanesTemplate", (AbstractTemplate,), {"generic": generic}))


def _define(function: Any, count: int, result: Any, emit: Callable[..., Any]) -> None:
    """``emit(context, builder, *vectors)`` writes ``function`` of ``count`` numbers or lanes."""

    def choose(arguments: Any) -> Any:
        fits = len(arguments) == count and all(isinstance(a, (Lanes, *_NUMBERS)) for a in arguments)
        return signature(result, *[lanes] * count) if fits else None

    _declare(function, choose)
    lower_builtin(function, *[Lanes] * count)(
        lambda context, builder, _, vectors: emit(context, builder, *vectors)
    )


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda _, builder, *vectors: getattr(builder, name)(*vectors, flags=("contract",))


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda _, builder, *vectors: _call(builder, name, *vectors)


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        return _agreed(context, builder, compare(sign, a, b))

    return emit


def _choice(sign: str) -> Callable[..., Any]:
    def emit(_: Any, builder: Any, best: Any, *others: Any) -> Any:
        for other in others:
            best = builder.select(builder.fcmp_ordered(sign, other, best), other, best)
        return best

    return emit


def _is_finite(context: Any, builder: Any, x: Any) -> Any:
    finite = builder.fcmp_ordered("<", _call(builder, "fabs", x), VECTOR([math.inf] * LANES))
    return _agreed(context, builder, finite)


def _whole(rounding: str) -> Callable[..., Any]:
    return lambda context, builder, x: builder.fptosi(
        _single(context, builder, _call(builder, rounding, x)), ir.IntType(64)
    )


def _choose_store(arguments: Any) -> Any:
    return signature(types.none, *arguments) if isinstance(arguments[0], types.Array) else None


def _store(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    """An array is shared, so it takes only what is the same in all lanes."""
    plain = signature(types.none, *called.args[:2], types.float64)
    value = _single(context, builder, arguments[2])
    return context.get_function(operator.setitem, plain)(builder, (*arguments[:2], value))


for _number in _NUMBERS:
    lower_cast(_number, Lanes)(_spread)
for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, lanes, _arithmetic(_code))
    _define(getattr(operator, f"i{_name}"), 2, lanes, _arithmetic(_code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), 2, types.boolean, _comparison(_code))
for _count in (2, 3, 4):
    _define(min, _count, lanes, _choice("<"))
    _define(max, _count, lanes, _choice(">"))
_define(operator.neg, 1, lanes, _arithmetic("fneg"))
_define(operator.pow, 2, lanes, _intrinsic("pow"))
_define(abs, 1, lanes, _intrinsic("fabs"))
_define(math.sqrt, 1, lanes, _intrinsic("sqrt"))
_define(math.isfinite, 1, types.boolean, _is_finite)
_define(math.floor, 1, types.int64, _whole("floor"))
_define(int, 1, types.int64, _whole("trunc"))
_declare(operator.setitem, _choose_store)
lower_builtin(operator.setitem, types.Array, types.Any, Lanes)(_store)
