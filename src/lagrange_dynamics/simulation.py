"""A mechanism's motion under a controller that is continuous, or sampled and held."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.errors import InputError
from lagrange_dynamics.dynamics import Dynamics
from lagrange_dynamics.impacts import Array
from lagrange_dynamics.integration import Integrator, State
from lagrange_dynamics.motion import Motion
from lagrange_dynamics.stops import Vector

Control = Callable[[float, Array, Array], ArrayLike]

# DOP853 looks at its inputs at least every 0.27 of a step, and so sees all that lasts 1 ms.
_LONGEST_STEP_WITH_INPUTS = 3.5e-3
_MOST_ROWS = 10_000_000
_CALLS_PER_CHECK = 100

_SAMPLE_IT = "give period=SECONDS, such as period=0.001, to call it once a period and hold it"
_SMOOTH_IT = (
    "A force that switches, such as dry friction, needs smoothing, as tanh(v / 0.001) for sign(v). "
    "Otherwise the motion blows up here, or is very stiff and needs a larger tolerance"
)


def simulate(
    dynamics: Dynamics,
    state: State,
    duration: float,
    control: Control | None,
    period: float | None,
    step: float,
    tolerance: float,
) -> Motion:
    """See `Mechanism.simulate`."""
    numbers = {"duration": duration, "step": step, "tolerance": tolerance, "period": period}
    for name, value in numbers.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError("simulate", f"{name} must be greater than 0, but is {value}")
        if name in ("step", "period") and value and duration / value > _MOST_ROWS:
            raise InputError("simulate", f"{name} must be at least {duration / _MOST_ROWS:g} s")
    continuous = control is not None and period is None
    max_step, remedy = step, _SMOOTH_IT
    if continuous or dynamics.equations.t is not None:
        max_step = min(step, _LONGEST_STEP_WITH_INPUTS)
    if continuous:
        remedy = f"If control switches or is noisy, {_SAMPLE_IT}. {_SMOOTH_IT}"
    integrator = Integrator(dynamics, state, duration, max_step, tolerance, remedy)
    time = _grid(duration, step)
    if control is not None and period is not None:
        rows = _run_sampled(dynamics, integrator, control, _grid(duration, period), time)
    else:
        inputs = _ContinuousControl(dynamics, control)
        states = integrator.run_to(duration, inputs, time.tolist())
        rows = [(*x, inputs(t, *x)) for x, t in zip(states, time.tolist(), strict=True)]
        inputs.check()
    q, v, u = (np.array(column) for column in zip(*rows, strict=True))
    energy = np.array(
        [dynamics.energy(*row[:2], t) for row, t in zip(rows, time.tolist(), strict=True)]
    )
    return Motion(time, q, v, energy, u, tuple(integrator.collisions), dynamics)


def _grid(duration: float, spacing: float) -> Array:
    return np.append(np.arange(max(math.ceil(duration / spacing - 1e-9), 1)) * spacing, duration)


def _run_sampled(
    dynamics: Dynamics, integrator: Integrator, control: Control, samples: Array, time: Array
) -> list[tuple[Vector, Vector, Vector]]:
    """A row at the moment of a sample has the new inputs, even if rounding puts it just before."""
    firsts = np.searchsorted(time, samples - 1e-9 * samples[1]).tolist()[:-1] + [len(time)]
    rows = []
    for index, end in enumerate(samples[1:].tolist()):
        now = float(samples[index])
        held = dynamics.check_inputs(control(now, *map(np.array, integrator.state)))
        times = time[firsts[index] : firsts[index + 1]].tolist()
        rows += [(*x, held) for x in integrator.run_to(end, lambda *_, u=held: u, times)]
    return rows


class _ContinuousControl:
    """The integrator calls at trial states and out of order, so ``control`` must have no memory.

    That is checked by asking again, now and then, what was asked before.
    """

    def __init__(self, dynamics: Dynamics, control: Control | None) -> None:
        self._check_inputs, self._control, self._calls = dynamics.check_inputs, control, 0
        self._none = dynamics.check_inputs(None)
        self._earlier: list[tuple[tuple[float, Vector, Vector], Vector]] = []

    def __call__(self, t: float, q: Vector, v: Vector) -> Vector:
        inputs = self._ask(t, q, v)
        if self._calls % _CALLS_PER_CHECK == 0:
            self._earlier = [*self._earlier[:1], *self._earlier[-1:], ((t, q, v), inputs)]
            self.check()
        self._calls += 1
        return inputs

    def check(self) -> None:
        for question, answer in self._earlier:
            if math.dist(self._ask(*question), answer) > 1e-12 * math.hypot(*answer):
                cause = (
                    "control has memory or noise, for it answers the same t, q and v in two ways"
                )
                raise InputError("simulate", f"{cause}; {_SAMPLE_IT}")

    def _ask(self, t: float, q: Vector, v: Vector) -> Vector:
        if self._control is None:
            return self._none
        try:
            return self._check_inputs(self._control(t, np.array(q), np.array(v)))
        except ZeroDivisionError as error:
            cause = f"control divided by zero. If it keeps the time of its last call, {_SAMPLE_IT}"
            raise InputError("simulate", cause) from error
