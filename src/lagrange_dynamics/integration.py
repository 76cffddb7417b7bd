"""Carry a mechanism's state through time, with steps that adapt to a tolerance."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.integrate import DOP853

from experiment_io.errors import RunFaultError
from lagrange_dynamics.collisions import Collision, advance
from lagrange_dynamics.dynamics import Dynamics, Inputs
from lagrange_dynamics.gaps import DerivedContacts, TimedPosition
from lagrange_dynamics.impacts import Array
from lagrange_dynamics.stops import Vector

State = tuple[Vector, Vector]

_CONTACT_STEP = 1e-3
_STEPS_PER_CHECK, _MOST_STEPS_LEFT = 1000, 500_000


class Integrator:
    """Holds the state at the time ``t``. ``remedy`` is the advice if it cannot go on."""

    def __init__(
        self,
        dynamics: Dynamics,
        state: State,
        duration: float,
        max_step: float,
        tolerance: float,
        remedy: str,
    ) -> None:
        self.t, self.state = 0.0, state
        self.collisions: list[Collision] = []
        self._dynamics, self._duration, self._remedy = dynamics, duration, remedy
        self._max_step, self._tolerance = max_step, tolerance
        self._step: float | None = None
        self._steps, self._checked_at = 0, 0.0

    def run_to(self, end: float, inputs: Inputs, times: Sequence[float]) -> Iterator[State]:
        """Advance to ``end``, and yield the state at each of the ``times`` on the way."""
        if self._dynamics.equations.gaps:
            contacts = DerivedContacts(self._dynamics, inputs)
            for time in times:
                self._step_with_contacts(time, contacts)
                yield self.state
            self._step_with_contacts(end, contacts)
        else:
            yield from self._step_smoothly(end, inputs, list(reversed(times)))

    def _step_smoothly(self, end: float, inputs: Inputs, pending: list[float]) -> Iterator[State]:
        dynamics, size = self._dynamics, len(self.state[0])

        def split(x: Array) -> State:
            values = tuple(x.tolist())
            return values[:size], values[size:]

        def rate(t: float, x: Array) -> Vector:
            q, v = split(x)
            return v + dynamics.accelerate(q, v, inputs(float(t), q, v), float(t))

        while pending and pending[-1] <= self.t:
            pending.pop()
            yield self.state
        solver = None
        while self.t < end:
            solver = solver or DOP853(
                rate,
                self.t,
                np.concatenate(self.state),
                end,
                max_step=self._max_step,
                rtol=self._tolerance,
                atol=self._tolerance,
                first_step=self._step and min(self._step, end - self.t),
            )
            # SciPy's error estimate divides 0 by 0 where all rates underflow.
            with np.errstate(invalid="ignore"):
                if solver.step() is not None:
                    raise self._stall()
            self.t, self._step = solver.t, max(solver.h_abs, 1e-9)
            self._count_step()
            if pending and pending[-1] <= self.t:
                between = solver.dense_output()
                while pending and pending[-1] <= self.t:
                    time = pending.pop()
                    yield dynamics.constrain(*split(between(time)), time)
            self.state = dynamics.constrain(*split(solver.y), self.t)
            if dynamics.equations.constraints:
                solver = None

    def _step_with_contacts(self, end: float, contacts: DerivedContacts) -> None:
        """Runge-Kutta steps, as long as two half steps of free flight agree with the whole."""
        while end - self.t > 1e-14 * end:
            q, v = TimedPosition.of(self.state[0], self.t), self.state[1]
            wanted = min(self._step or math.inf, self._max_step, _CONTACT_STEP)
            step = (end - self.t) / math.ceil((end - self.t) / wanted * (1 - 1e-9))
            halves = np.concatenate(contacts.fly(*contacts.fly(q, v, step / 2), step / 2))
            difference = abs(np.concatenate(contacts.fly(q, v, step)) - halves)
            error = float((difference / (1 + abs(halves))).max()) / self._tolerance
            self._step = step * min(max(0.8 * (error + 1e-9) ** -0.2, 0.2), 4.0)
            self._count_step()
            if error <= 1:
                made = advance(contacts, q, v, step, self._dynamics.surface, self.t)
                if made.jammed:
                    raise RunFaultError(f"the contacts cannot be resolved at t = {self.t:g} s")
                self.t, self.state = self.t + step, (tuple(made.position), made.velocity)
                self.collisions += made.collisions

    def _count_step(self) -> None:
        """Give up when the steps have become so short that the rest would take many minutes."""
        self._steps += 1
        if self._steps % _STEPS_PER_CHECK == 0:
            mean, self._checked_at = (self.t - self._checked_at) / _STEPS_PER_CHECK, self.t
            usual = min(self._max_step, _CONTACT_STEP)
            if mean < usual / 100 and self._duration - self.t > _MOST_STEPS_LEFT * mean:
                raise self._stall()

    def _stall(self) -> RunFaultError:
        cause = f"the simulation ends at t = {self.t:g} s, where its steps become too short"
        return RunFaultError(f"{cause}. {self._remedy}")
