"""Any mechanism as a plant that is stepped a tick at a time, as `plant_ros.serve` does."""

from __future__ import annotations

import math

from experiment_io.errors import InputError, RunFaultError
from lagrange_dynamics.collisions import advance
from lagrange_dynamics.dynamics import Dynamics
from lagrange_dynamics.gaps import DerivedContacts, TimedPosition
from lagrange_dynamics.plant import RUNAWAY_SPEED, divergence
from lagrange_dynamics.stops import Vector


class MechanismPlant:
    """Made by `Mechanism.plant`. A tick is one Runge-Kutta step, with its impacts.

    Without a command the inputs are 0 or, if it ``has_brakes``, the state is frozen.
    """

    def __init__(
        self, dynamics: Dynamics, q: Vector, v: Vector, period: float, has_brakes: bool
    ) -> None:
        if not 1e-4 <= period <= 0.01:
            raise InputError("period", f"must be from 0.0001 to 0.01 s, but is {period}")
        equations = dynamics.equations
        self.names = [str(symbol) for symbol in equations.q]
        self.input_names = [str(symbol) for symbol in equations.inputs or equations.q]
        self.period_ns, self.tick, self.has_brakes = round(period * 1e9), 0, has_brakes
        self.position, self.velocity = q, v
        self._dynamics, self._ticks_moved = dynamics, 0

    def step(self, effort: Vector | None) -> Vector:
        """Hold the inputs ``effort`` for one tick. Return the effort on each coordinate."""
        dynamics, period = self._dynamics, self.period_ns / 1e9
        inputs, time = dynamics.check_inputs(effort), self._ticks_moved * period
        self.tick += 1
        if effort is None and self.has_brakes:
            return (0.0,) * len(self.names)
        self._ticks_moved += 1
        contacts = DerivedContacts(dynamics, lambda *_: inputs)
        q, v = TimedPosition.of(self.position, time), self.velocity
        try:
            applied = dynamics.input_efforts(q, v, inputs, time)
            made = advance(contacts, q, v, period, dynamics.surface, time)
        except InputError as error:
            raise RunFaultError(str(error)) from None
        if not math.hypot(*made.velocity) < RUNAWAY_SPEED:
            raise divergence(time)
        self.position, self.velocity = tuple(made.position), made.velocity
        return applied
