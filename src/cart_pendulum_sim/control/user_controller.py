"""A function of the user's as the cart's controller."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from cart_pendulum_sim.model.dynamics import Array
from cart_pendulum_sim.settings import PERIOD, Vector
from experiment_io.errors import InputError

ControlFunction = Callable[[float, Array, Array], ArrayLike]


class UserController:
    def __init__(self, function: ControlFunction) -> None:
        if not callable(function):
            raise InputError("controller", f"must be a function of t, q and v, not {function!r}")
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self._function = function

    def step(self, tick: int, q: Vector, v: Vector) -> float:
        answer = self._function(tick * PERIOD, np.array(q), np.array(v))
        values = np.ravel(answer)
        if values.shape != (1,) or values.dtype.kind not in "fi" or not math.isfinite(values[0]):
            cause = f"must return one finite force, but at t = {tick * PERIOD:g} s gave {answer!r}"
            raise InputError("controller", cause)
        return float(values[0])
