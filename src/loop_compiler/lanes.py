"""Compile a plain function so that it computes several cases at once, in vector registers.

The cases must take the same way through the code, as runs without saturation or a fault mostly do.
Where they do not, `LanesDifferError` says so, and the caller computes them one by one.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

from experiment_io.errors import ScaraControlError
from loop_compiler.compiler import cache_anchor

LANES = 4

Arguments = tuple[Any, ...]
SideBySide = Callable[[tuple[Arguments, ...], Arguments], tuple[Any, ...]]


class LanesDifferError(ScaraControlError):
    """The cases disagree on a comparison, on a whole number, or on what to write to an array.

    Or the function uses an operation that `numba_lane_type` does not define.
    """


@functools.cache
def side_by_side(function: Any) -> SideBySide:
    """Return ``f(cases, shared)``, which gives ``function(*case, *shared)`` for `LANES` cases.

    The results are those of the single calls, but for rounding. This needs Numba.
    """
    from loop_compiler.numba_lanes import translate_lanes

    return cast(SideBySide, translate_lanes(function, cache_anchor(function, f"_{LANES}_lanes")))
