"""The half of `loop_compiler.compiler` that imports Numba."""

import math
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.cpython.unsafe.tuple import tuple_setitem

from loop_compiler import tuples
from loop_compiler.compiler import members, references
from loop_compiler.numba_sincos import fast_sincos

# Fused multiply-adds change the last bit at most. Nothing is reordered, and infinities work.
_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "_nrt": False}
_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}

Substitute = Callable[[Any], Any]


def translate(
    function: FunctionType, anchor: Path | None, substitute: Substitute = lambda called: called
) -> Any:
    """Return the compiled function, whose machine code is kept beside ``anchor``.

    ``substitute`` gives what to use in place of each function or class that is called.
    """
    if numba.config.DISABLE_JIT:
        return function
    # Joints go through the same arithmetic, so packing them into vectors saves a sixth.
    numba.config.SLP_VECTORIZE = 1
    twin = _twin(function, {}, substitute)
    # Numba keys its cache on the closure, which differs in each process, so there must be none.
    entry = FunctionType(_entry.__code__, {"__name__": __name__, "_function": _inner(twin)})
    if anchor is not None:
        entry.__code__ = entry.__code__.replace(co_filename=str(anchor))
        # Code that is loaded from different caches must not share a symbol.
        entry.__qualname__ = anchor.parent.name
    return numba.njit(
        entry, nogil=True, cache=anchor is not None, no_cfunc_wrapper=True, **_OPTIONS
    )


_function: Any = None


def _entry(*arguments: Any) -> Any:
    return _function(*arguments)


def _inner(function: Any) -> Any:
    return numba.njit(function, **_OPTIONS, **_INNER)


def _twin(function: FunctionType, done: dict[Any, Any], substitute: Substitute) -> FunctionType:
    """Return a copy of ``function`` that calls compiled copies of what the original calls."""

    def convert(value: Any) -> Any:
        if isinstance(value, ModuleType) and (value is math or not _is_library(value)):
            copy = ModuleType(f"{value.__name__}_for_{function.__name__}")
            vars(copy).update({n: convert(v) for n, v in members(value, function).items()})
            return copy
        if callable(value):
            value = substitute(value)
            value = _REPLACEMENTS.get(value, value)
        if not isinstance(value, FunctionType):
            return value
        if value not in done:
            done[value] = _inner(_twin(value, done, substitute))
        return done[value]

    space = {name: convert(value) for name, value in references(function).items()}
    cells = tuple(CellType(space[name]) for name in function.__code__.co_freevars)
    space["__name__"] = function.__module__
    return FunctionType(function.__code__, space, None, function.__defaults__, cells)


def _is_library(module: ModuleType) -> bool:
    return module.__name__.partition(".")[0] in ("numpy", "cmath")


def _replaced(items: Any, index: int, item: Any) -> Any:
    return tuple_setitem(items, index, item)


def _plus(x: Any, y: Any, factor: float) -> Any:
    for index in range(len(x)):
        x = tuple_setitem(x, index, x[index] + factor * y[index])
    return x


def _sin(angle: float) -> Any:
    return fast_sincos(angle)[0]


def _cos(angle: float) -> Any:
    return fast_sincos(angle)[1]


_REPLACEMENTS = {tuples.replaced: _replaced, tuples.plus: _plus, math.sin: _sin, math.cos: _cos}
