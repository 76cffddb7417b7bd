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
from loop_compiler.batched import Batched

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
    """
    return cast(Function, _compiled(function)) if should_compile(python_seconds) else function


@functools.lru_cache(maxsize=32)
def _compiled(function: Any) -> Callable[..., Any]:
    versions: dict[tuple[Any, ...], Batched] = {}
    lock = threading.Lock()

    def call(*arguments: Any) -> Any:
        arrays = (each for each in arguments if isinstance(each, np.ndarray | memoryview))
        form = tuple((len(array) > 0, np.shape(array)[1:]) for array in arrays)
        for attempt in ("first", "with floats"):
            with lock:
                if (form, attempt) not in versions:
                    versions[form, attempt] = Batched(function, arguments, width=1)
            try:
                return cast(list[Any], versions[form, attempt]([arguments]))[0]
            except struct.error:
                # A number that was whole in the first call is not so in this one.
                continue
        raise TypeError(f"{function.__name__} is called with too many different types")

    return call
