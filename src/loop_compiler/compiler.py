"""Compile a plain function and all that it calls, with Numba where that is installed and pays.

The functions carry no decorator, so they run unchanged without Numba, and importing them does not
import it. They may use numbers, tuples, NamedTuples, arrays that they are given, `math` and
`loop_compiler.tuples`. They may not allocate, and a division by zero gives infinity.
"""

import functools
import hashlib
import importlib.util
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

from experiment_io.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

SWITCH = "SCARA_CONTROL_COMPILE"
_CHOICES = ("auto", "always", "never")
# What it costs to import Numba and load cached code, and to compile, in seconds.
_LOAD_COST, _COMPILE_COST = 0.8, 20.0

_loaded: dict[Any, Any] = {}
_lock = threading.Lock()


def quickest(function: Function, python_seconds: float) -> Function:
    """Return ``function`` itself or compiled: whichever finishes that much interpreted work first.

    The compiled function releases the GIL. It is built at its first call, or read from the cache.
    """
    choice = os.environ.get(SWITCH) or "auto"
    if choice not in _CHOICES:
        raise InputError(SWITCH, f"must be {', '.join(_CHOICES)} or unset, but is '{choice}'")
    if choice == "never" or (choice == "auto" and not _pays(function, python_seconds)):
        return function
    with _lock:
        if function not in _loaded:
            try:
                from loop_compiler.numba_backend import translate
            except ImportError as error:
                # Numba may also be there, and refuse this version of NumPy.
                if choice == "auto":
                    return function
                cause = f"compiling needs Numba (pip install 'scara_control[fast]'): {error}"
                raise InputError(SWITCH, cause) from None
            _loaded[function] = translate(cast(FunctionType, function), cache_anchor(function))
    return cast(Function, _loaded[function])


@functools.cache
def available() -> bool:
    return importlib.util.find_spec("numba") is not None


def _pays(function: Any, python_seconds: float) -> bool:
    if function in _loaded:
        return True
    if python_seconds < _LOAD_COST or not available():
        return False
    return python_seconds > _COMPILE_COST or any(_folder(function).glob("*/*.nbc"))


def references(function: FunctionType) -> dict[str, Any]:
    """Return the globals and enclosed variables that a function uses."""
    code, space = function.__code__, function.__globals__
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    used = {name: space[name] for name in code.co_names if name in space}
    return used | dict(zip(code.co_freevars, cells, strict=True))


def members(module: ModuleType, function: FunctionType) -> dict[str, Any]:
    """Return what a function may take from a module as ``module.name``."""
    return {name: vars(module)[name] for name in function.__code__.co_names if name in vars(module)}


def _ingredients(value: Any, seen: set[Any]) -> Iterator[str]:
    """Yield all that the machine code depends on: source files, and constants from anywhere."""
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        yield value.__qualname__ + _checksum(value.__code__.co_filename)
        # The file may have been edited since it was imported.
        yield value.__code__.co_code.hex()
        for name, used in references(value).items():
            parts = members(used, value) if isinstance(used, ModuleType) else {name: used}
            for part in parts.values():
                yield from _ingredients(part, seen)
    elif isinstance(value, int | float | tuple):
        yield repr(value)
    elif isinstance(value, type):
        yield repr(getattr(value, "_fields", value))
    elif hasattr(value, "tobytes"):
        yield value.tobytes().hex()


@functools.cache
def _checksum(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@functools.cache
def _folder(function: Any) -> Path:
    """Numba's own cache notices changes to one file only, and wants to write beside it."""
    own = [__file__, *sorted(Path(__file__).parent.glob("numba_*.py"))]
    parts = [sys.version, *(_checksum(str(file)) for file in own), *_ingredients(function, set())]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:20]
    return Path(home, "scara_control", f"{function.__name__}_{digest}")


def cache_anchor(function: Any, variant: str = "") -> Path | None:
    """Return the file that Numba is to take for the source, or None if no cache can be written."""
    folder = _folder(function)
    anchor = folder.with_name(folder.name + variant) / "anchor.py"
    try:
        anchor.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=anchor.parent).close()
        if not anchor.exists():
            anchor.touch()
            # Numba compares this time, and two processes may get here at once.
            os.utime(anchor, (0, 0))
    except OSError:
        return None
    return anchor
