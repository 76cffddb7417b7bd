"""Run the reference clock ahead of time, for a driver that takes whole trajectories.

Each function returns what to send at one moment. Times count from that moment.
"""

import math

import numpy as np

from scara_control.control.clock import Clock, advance, read_path
from scara_control.control.reference import Reference, as_followed
from scara_control.control.supervision import Rules
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory

KEEPING_UP = 0.7
"""An arm that has this share of its setpoint's speed is taken to have all of it."""

# A driver splines from its own state to the first point, which takes up any difference gently.
_BRIDGE_SECONDS = 0.06
_FADE_SECONDS = 0.25
_SHORTEST_PIECE = 0.002
# An arm is looked for this far behind and ahead of the clock, in s.
_MOST_BEHIND, _MOST_AHEAD = 5.0, 0.05
# Where the path stands still or repeats, this many m or rad per second favour the nearest time.
_COST_OF_DELAY = 1e-4


class Renderer:
    def __init__(self, reference: Reference, rules: Rules, spacing: float) -> None:
        self._reference, self._rules, self._spacing_ns = reference, rules, round(spacing * 1e9)
        self._joints = Trajectory.join(reference.windows)

    def onward(self, clock: Clock, override: float, k: Vector, measured: Vector) -> Trajectory:
        """Return the motion from ``clock`` to its end, for an arm that rests at ``measured``."""
        time, path, rate = self._ramp(clock, override, self._rules.ramp_slope, k)
        left = self._reference.end_ns - path[-1]
        # Points are evenly spaced along the path, so a slow motion needs no more than a fast one.
        ahead = np.linspace(0, left, math.ceil(left / self._spacing_ns) + 1)[1:]
        points = self._points(
            np.append(time, time[-1] + np.ceil(ahead / override)),
            np.append(path, path[-1] + ahead),
            np.append(rate, np.full(len(ahead), override)),
        )
        span = min(_FADE_SECONDS, points.time[-1])
        share = np.minimum(points.time / span, 1)[:, None]
        offset = np.subtract(measured, points.position[0])
        points.position[:] += offset * (1 - share**2 * (3 - 2 * share))
        points.velocity[:] -= offset * 6 * share * (1 - share) / span
        points.position[0], points.velocity[0] = measured, 0.0
        return points

    def braking(self, clock: Clock, slope: float, k: Vector) -> Trajectory:
        """Return a ramp to rest along the path, from ``clock``."""
        return self._points(*self._ramp(clock, 0.0, slope, k))

    def locate(self, clock: Clock, q: Vector, v: Vector) -> tuple[Clock, Vector]:
        """Return the clock that fits an arm which may be behind, and its offset from the path."""
        now, times = clock.path_ns / 1e9, self._joints.time
        first, last = np.searchsorted(times, (now - _MOST_BEHIND, now + _MOST_AHEAD))
        near = self._joints[max(int(first) - 1, 0) : int(last) + 1]
        tangents, offsets = near.velocity, q - near.position
        squares = np.maximum((tangents**2).sum(axis=1), 1e-12)
        step = np.diff(near.time).max(initial=0.0)
        shifts = np.clip((tangents * offsets).sum(axis=1) / squares, -step, step)
        offsets -= shifts[:, None] * tangents
        rates = tangents @ v / squares
        # Going the wrong way costs a second, which tells the two passes of a return trip apart.
        delays = np.abs(near.time + shifts - now) + (rates < 0)
        row = int((np.linalg.norm(offsets, axis=1) + _COST_OF_DELAY * delays).argmin())
        # An estimated velocity is coarse, so near the clock's rate it is not taken at its word.
        rate = clock.rate if rates[row] > KEEPING_UP * clock.rate else max(float(rates[row]), 0.0)
        path_ns = min(max(float(near.time[row] + shifts[row]) * 1e9, 0.0), self._reference.end_ns)
        return Clock(path_ns, rate, 0.0), tuple(offsets[row].tolist())

    def _ramp(
        self, clock: Clock, target: float, slope: float, k: Vector
    ) -> tuple[Array, Array, Array]:
        """Return times, path times and rates until the rate is at ``target`` or the path ends."""
        step, end = self._spacing_ns, self._reference.end_ns
        clocks = [clock]
        while clock.rate != target and clock.path_ns < end:
            rows = self._reference.rows(clock.path_ns, clock.path_ns + step)
            clock, _ = read_path(rows, clock, target, slope, self._rules.ramp_limits, k, step)
            clock = advance(clock, target, step)
            clocks.append(clock)
        path, rate, _ = np.array(clocks, float).T
        return np.arange(len(clocks), dtype=np.float64) * step, np.minimum(path, end), rate

    def _points(self, time_ns: Array, path_ns: Array, rate: Array) -> Trajectory:
        points = as_followed(self._joints, time_ns / 1e9, path_ns / 1e9, rate)
        points.velocity[-1] = 0.0
        return points


def taking_over(points: Trajectory, seconds: float) -> Trajectory:
    """Return ``points`` from ``seconds`` on, for a driver whose command is there by now.

    With a first point at time 0, the driver makes no use of its own state. That state lags behind
    the command, may be frozen or NaN, and has zero velocity on many drivers even at full speed.
    """
    later = points.time[points.time > seconds + _SHORTEST_PIECE]
    time = np.append(seconds, later if len(later) else seconds + _SHORTEST_PIECE)
    return as_followed(points, time - seconds, time, np.ones(len(time)))


def bridged(points: Trajectory, offset: Vector) -> Trajectory:
    """Return ``points`` beside the path by ``offset``, for a driver to join from its own state."""
    time = np.append(points.time[:-1], max(points.time[-1], _BRIDGE_SECONDS))
    moved = Trajectory(time, points.position + offset, points.velocity, points.acceleration)
    return moved[int(np.searchsorted(time, _BRIDGE_SECONDS)) :]


def return_to(robot: Robot, q: Vector, expected: Vector) -> Trajectory:
    """Return one point at ``q``, for an arm that stands there though it should be at ``expected``.

    Some drivers start from their last command, so the time is long enough for the whole way back.
    """
    seconds = max(
        3 * abs(here - there) / joint.working_speed
        for joint, here, there in zip(robot.joints, q, expected, strict=True)
    )
    return Trajectory(np.array([max(seconds, 0.3)]), np.array([q]), *np.zeros((2, 1, 4)))
