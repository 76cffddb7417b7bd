"""A simulated mechanism: generated dynamics behind effort limits, end stops and a brake."""

import importlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

from experiment_io.errors import InputError, RunFaultError
from lagrange_dynamics.stops import Vector, apply_stops

RUNAWAY_SPEED = 1e5


class NumericModel(Protocol):
    """What a plant needs of a module that `lagrange_dynamics.codegen` wrote."""

    def mass_matrix(self, q: Vector, k: Vector, t: float = 0.0) -> tuple[Vector, ...]: ...

    def step(
        self, q: Vector, v: Vector, u: Vector, h: float, k: Vector, t: float = 0.0
    ) -> tuple[Vector, Vector]: ...


@dataclass(frozen=True)
class Axis:
    """One coordinate of a plant: its largest effort and where its end stops are."""

    name: str
    effort_limit: float
    lower_stop: float
    upper_stop: float


class Plant:
    """The state of a mechanism, advanced one tick at a time. It starts at rest."""

    def __init__(
        self,
        model: NumericModel,
        constants: Vector,
        axes: Sequence[Axis],
        position: Vector,
        period_ns: int,
    ) -> None:
        check_start(axes, position)
        self.names = [axis.name for axis in axes]
        self.period_ns = period_ns
        self.tick = 0
        self.position = position
        self.velocity: Vector = (0.0,) * len(axes)
        self._model = model
        self._constants = constants
        self._effort_limits = tuple(axis.effort_limit for axis in axes)
        self._lower = tuple(axis.lower_stop for axis in axes)
        self._upper = tuple(axis.upper_stop for axis in axes)

    def __getstate__(self) -> dict[str, Any]:
        """A generated model is a module, which is copied and pickled by its name."""
        model: object = self._model
        return vars(self) | {"_model": model.__name__ if isinstance(model, ModuleType) else model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["_model"], str):
            self._model = importlib.import_module(state["_model"])

    def step(self, effort: Vector | None) -> Vector:
        """Hold ``effort`` for one tick, or the brakes if it is None. Return the effort applied."""
        period = self.period_ns / 1e9
        time = self.tick * period
        self.tick += 1
        if effort is None:
            self.velocity = (0.0,) * len(self.names)
            return self.velocity
        applied = saturate(effort, self._effort_limits)
        try:
            q, v = self._model.step(
                self.position, self.velocity, applied, period, self._constants, time
            )
            sane = math.isfinite(sum(q)) and sum(map(abs, v)) < RUNAWAY_SPEED
        except (ArithmeticError, ValueError):
            sane = False
        if not sane:
            raise divergence(time)
        for value, lower, upper in zip(q, self._lower, self._upper, strict=True):
            if not lower <= value <= upper:
                mass_matrix = self._model.mass_matrix(q, self._constants, time + period)
                q, v = apply_stops(q, v, mass_matrix, self._lower, self._upper)
                break
        self.position, self.velocity = q, v
        return applied


def check_start(axes: Sequence[Axis], position: Vector) -> None:
    for axis, value in zip(axes, position, strict=True):
        if not axis.lower_stop <= value <= axis.upper_stop:
            stops = f"{axis.lower_stop:g} and {axis.upper_stop:g}"
            cause = f"{axis.name} is at {value:g}, not between its end stops at {stops}"
            raise InputError("initial position", cause)


def divergence(time: float) -> RunFaultError:
    return RunFaultError(
        f"the simulation diverged at t = {time:.3f} s. The control loop is unstable (gains "
        "too high for the rate, or a model far from the plant), or the plant is too stiff"
    )


def saturate(effort: Vector, limits: Vector) -> Vector:
    return tuple([min(max(u, -limit), limit) for u, limit in zip(effort, limits, strict=True)])
