"""How each joint followed its command in this very run, so that no model of the servo is needed.

The command that gives a motion y is taken to be ``y + b ẏ + c ÿ``, a whole number of steps later.
That need only be roughly right: it sets how quickly learning goes, and not where it ends.
"""

from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array

# In s: the filter that keeps noise out of the derivatives, and the slowest servo that is tried.
_SMOOTHING, _LONGEST_LAG = 0.008, 0.15
# A joint that moves less than this share of the busiest one is taken to behave like all together.
_IDLE = 0.02
# A longer lag must fit this much better.
_BETTER = 0.9


class Response(NamedTuple):
    """With y moved back by its lag, the command at step k is ``taps`` times y around k - shift."""

    shift: int
    taps: Array


def fit_responses(command: Array, measured: Array, step: float, levers: Array) -> list[Response]:
    """The arrays have a row for each ``step``, and a column for each joint."""
    from scipy.ndimage import gaussian_filter1d

    command, measured = (
        gaussian_filter1d((values - command[0]) * levers, _SMOOTHING / step, 0, mode="nearest")
        for values in (command, measured)
    )
    activity = np.linalg.norm(np.diff(command, axis=0), axis=0)
    together = _fit(command, measured, step)
    return [
        _fit(command[:, [joint]], measured[:, [joint]], step) if is_busy else together
        for joint, is_busy in enumerate(activity > _IDLE * activity.max())
    ]


def _fit(command: Array, measured: Array, step: float) -> Response:
    from scipy.optimize import nnls

    slope, curve = (measured[2:] - measured[:-2]) / 2, np.diff(measured, 2, axis=0)
    terms = np.column_stack((slope.ravel(), curve.ravel()))
    best = (np.inf, Response(0, np.array([0.0, 1.0, 0.0])))
    for shift in sorted(range(-4, round(_LONGEST_LAG / step)), key=abs):
        rows = np.clip(np.arange(1, len(command) - 1) + shift, 0, len(command) - 1)
        (b, c), misfit = nnls(terms, (command[rows] - measured[1:-1]).ravel())
        if misfit < _BETTER * best[0]:
            best = (misfit, Response(shift, np.array([c - b / 2, 1 - 2 * c, c + b / 2])))
    return best[1]
