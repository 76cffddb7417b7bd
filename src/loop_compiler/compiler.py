"""Compile a plain function and all that it calls, where llvmlite is installed and that pays.

The functions carry no decorator, and run unchanged as Python. They may use numbers, tuples,
NamedTuples, `math`, and arrays of floats that they are given. Their statements are assignments,
`if`, `for`, `while`, `break`, and `return` outside loops whose length varies. A variable keeps its
type through a loop. Compiled, a division by zero gives infinity, and no index is checked.
"""

import functools
import importlib.util
import os
import struct
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from experiment_io.errors import InputError
from loop_compiler.batched import Batched, Specialization, neutral_numbers
from loop_compiler.vector_code import NotCompilableError

Function = TypeVar("Function", bound=Callable[..., Any])

SWITCH = "SCARA_CONTROL_COMPILE"
_CHOICES = ("auto", "always", "never")
_SECONDS_TO_COMPILE = 2.0


@functools.cache
def available() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def should_compile(python_seconds: float) -> bool:
    """Return whether to compile work that would take this long as Python."""
    choice = os.environ.get(SWITCH) or "auto"
    if choice not in _CHOICES:
        raise InputError(SWITCH, f"must be {', '.join(_CHOICES)} or unset, but is '{choice}'")
    if choice == "always" and not available():
        raise InputError(SWITCH, "compiling needs llvmlite: pip install 'scara_control[fast]'")
    pays = choice == "auto" and python_seconds > _SECONDS_TO_COMPILE
    return choice == "always" or (pays and available())


def quickest(function: Function, python_seconds: float) -> Function:
    """Return ``function`` itself or compiled: whichever finishes that much interpreted work first.

    The compiled function releases the GIL. It is built at its first call, which raises
    `NotCompilableError` if the function is not plain enough.

    A first argument that is a tuple should hold what seldom changes. Many of a robot's constants
    are 0 or 1, so the code is built for those, and built again without any that turn out to vary.
    """
    return cast(Function, _compiled(function)) if should_compile(python_seconds) else function


@functools.lru_cache(maxsize=32)
def _compiled(function: Any) -> Callable[..., Any]:
    versions: dict[tuple[Any, ...], tuple[Batched, dict[int, float]]] = {}
    lock = threading.Lock()

    def build(key: tuple[Any, ...], arguments: tuple[Any, ...]) -> Batched:
        """Return code that serves these arguments, and all that the last version served."""
        assumed = neutral_numbers(arguments[0])
        with lock:
            if key in versions:
                assumed = dict(assumed.items() & versions[key][1].items())
            try:
                versions[key] = Batched(function, arguments, 1, Specialization(assumed)), assumed
            except NotCompilableError:
                # A way that no run takes may divide by one of the zeros.
                versions[key] = Batched(function, arguments, 1), {}
            return versions[key][0]

    def call(*arguments: Any) -> Any:
        arrays = (each for each in arguments if isinstance(each, np.ndarray | memoryview))
        form = tuple((len(array) > 0, np.shape(array)[1:]) for array in arrays)
        for key in ((form, "first"), (form, "with floats")):
            try:
                results = versions[key][0]([arguments]) if key in versions else None
                return cast(list[Any], results or build(key, arguments)([arguments]))[0]
            except struct.error:
                # A number that was whole in the first call is not so in this one.
                continue
        raise TypeError(f"{function.__name__} is called with too many different types")

    return call
