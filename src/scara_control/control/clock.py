"""The reference clock: setpoints are read at a path time s whose rate r = ds/dt can ramp.

With ' for d/ds, the joints then move at ``v = r q'`` and ``a = r² q'' + ṙ q'``. The path stays
what it is, so speed override, pause and a stop along the path are all a ramp of r.

These are scalar functions that compile. ``rows`` is a table of time, four positions and
four velocities, that is indexed as ``rows[row, column]``.
"""

from typing import Any, NamedTuple

from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, Vector
from scara_control.model.trajectory import hermite

Rows = Any


class Clock(NamedTuple):
    # Whole numbers while the rate is 1, so that ticks fall exactly on the setpoints' rows.
    path_ns: float
    rate: float
    # The change of the rate per second, during the tick that starts now.
    slope: float


class RampLimits(NamedTuple):
    """What a ramp may use of each joint. Infinity is no limit."""

    acceleration: Vector
    effort: Vector


class Setpoint(NamedTuple):
    """An effort is held for a whole tick, so the acceleration is the mean over that tick."""

    position: Vector
    velocity: Vector
    acceleration: Vector


def advance_clock(clock: Clock, target: float, elapsed_ns: float) -> Clock:
    """Return the clock ``elapsed_ns`` later. Its ramp ends when the rate is at ``target``."""
    if clock.slope == 0.0:
        return Clock(clock.path_ns + clock.rate * elapsed_ns, clock.rate, 0.0)
    ramp_ns = (target - clock.rate) / clock.slope * 1e9
    if ramp_ns <= 0.0:
        # The target has changed since the slope was chosen, and the last effort was for that slope.
        target = 1.0 if clock.slope > 0.0 else 0.0
        ramp_ns = (target - clock.rate) / clock.slope * 1e9
    if ramp_ns <= elapsed_ns * (1 + 1e-9):
        rate = target
    else:
        rate, ramp_ns = clock.rate + clock.slope * elapsed_ns / 1e9, elapsed_ns
    return Clock(clock.path_ns + rate * elapsed_ns + (clock.rate - rate) * ramp_ns / 2, rate, 0.0)


def read_path(
    rows: Rows,
    clock: Clock,
    target: float,
    steepest: float,
    limits: RampLimits,
    k: Vector,
    period_ns: float,
) -> tuple[Clock, Setpoint]:
    """Return this tick's setpoint, and the clock with the slope that leads towards ``target``."""
    q, tangent = sample(rows, clock.path_ns / 1e9)
    v = scaled(tangent, clock.rate)
    ahead = sample(rows, (clock.path_ns + clock.rate * period_ns) / 1e9)[1]
    a = _change(v, ahead, clock.rate, period_ns)
    if clock.rate == target:
        steady = clock if clock.slope == 0.0 else Clock(clock.path_ns, clock.rate, 0.0)
        return steady, Setpoint(q, v, a)

    slope = min(max((target - clock.rate) * 1e9 / period_ns, -steepest), steepest)
    # Accelerations and efforts are both linear in the slope, and the plan keeps them at slope 0.
    added = scaled(ahead, slope)
    ramped = (a[0] + added[0], a[1] + added[1], a[2] + added[2], a[3] + added[3])
    slope *= min(
        _fraction_within(a, ramped, limits.acceleration),
        _fraction_within(
            inverse_dynamics(q, v, a, k, 0.0), inverse_dynamics(q, v, ramped, k, 0.0), limits.effort
        ),
    )
    clock = Clock(clock.path_ns, clock.rate, slope)
    later = advance_clock(clock, target, period_ns)
    ahead = sample(rows, later.path_ns / 1e9)[1]
    return clock, Setpoint(q, v, _change(v, ahead, later.rate, period_ns))


def sample(rows: Rows, time: float) -> tuple[Vector, Vector]:
    """Return q and q' on the cubics between the rows. Outside the table the arm rests."""
    last = len(rows) - 1
    start, end = rows[0, 0], rows[last, 0]
    if time >= end:
        return _four(rows, last, 1), REST
    if time < start:
        return _four(rows, 0, 1), REST
    # The rows are mostly evenly spaced, so this is a good first guess.
    row = int((time - start) * (last / (end - start)) + 0.5)
    while rows[row, 0] > time:
        row -= 1
    while rows[row + 1, 0] <= time:
        row += 1
    t = time - rows[row, 0]
    if t == 0.0:
        return _four(rows, row, 1), _four(rows, row, 5)
    a, b, c, d = (
        _cubic(rows, row, 1, t),
        _cubic(rows, row, 2, t),
        _cubic(rows, row, 3, t),
        _cubic(rows, row, 4, t),
    )
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1])


def scaled(x: Vector, factor: float) -> Vector:
    return x[0] * factor, x[1] * factor, x[2] * factor, x[3] * factor


def _four(rows: Rows, row: int, first: int) -> Vector:
    return rows[row, first], rows[row, first + 1], rows[row, first + 2], rows[row, first + 3]


def _cubic(rows: Rows, row: int, column: int, t: float) -> tuple[float, float]:
    position, velocity, span = column, column + 4, rows[row + 1, 0] - rows[row, 0]
    start, end = row, row + 1
    return hermite(
        rows[start, position],
        rows[start, velocity],
        rows[end, position],
        rows[end, velocity],
        span,
        t,
    )


def _change(v: Vector, tangent: Vector, rate: float, period_ns: float) -> Vector:
    """Return the acceleration that turns v into ``rate`` times ``tangent`` within a tick."""
    per_second = 1e9 / period_ns
    return (
        (tangent[0] * rate - v[0]) * per_second,
        (tangent[1] * rate - v[1]) * per_second,
        (tangent[2] * rate - v[2]) * per_second,
        (tangent[3] * rate - v[3]) * per_second,
    )


def _fraction_within(start: Vector, end: Vector, limits: Vector) -> float:
    """Return how much of the way from ``start`` to ``end`` takes no joint further past a limit."""
    fraction = 1.0
    for joint in range(4):
        if abs(end[joint]) > max(limits[joint], abs(start[joint])):
            step = end[joint] - start[joint]
            bound = limits[joint] if step > 0 else -limits[joint]
            fraction = min(fraction, max((bound - start[joint]) / step, 0.0))
    return fraction
