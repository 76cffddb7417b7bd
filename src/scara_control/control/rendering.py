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
from scara_control.trajectory import Trajectory

# A driver splines from its own state to the first point, which takes up any difference gently.
_BRIDGE_SECONDS = 0.06
_FADE_SECONDS = 0.25
_SEARCH_STEP = 0.001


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

    def braking(self, clock: Clock, slope: float, k: Vector, offset: Vector) -> Trajectory:
        """Return a ramp to rest from ``clock``, beside the path by ``offset``."""
        points = self._points(*self._ramp(clock, 0.0, slope, k))
        points.position[:] += offset
        points.time[-1] = max(points.time[-1], _BRIDGE_SECONDS)
        return points[int(np.searchsorted(points.time, _BRIDGE_SECONDS)) :]

    def locate(self, clock: Clock, q: Vector, v: Vector) -> tuple[Clock, Vector]:
        """Return the clock that fits an arm which may be behind, and its offset from the path."""
        rules = self._rules
        shifts = np.arange(-(rules.lag + 2 * rules.feedback_timeout), 0.05, _SEARCH_STEP)
        path = np.clip(clock.path_ns / 1e9 + shifts, 0, self._joints.time[-1])
        near = as_followed(self._joints, shifts, path, np.ones(len(path)))
        # Where the path stands still, the time nearest to the clock's is the best.
        row = int((np.linalg.norm(near.position - q, axis=1) + 1e-6 * np.abs(shifts)).argmin())
        tangent = near.velocity[row]
        rate = float(tangent @ v / max(tangent @ tangent, 1e-12))
        # An estimated velocity is coarse, so it only tells whether the arm keeps up at all.
        rate = clock.rate if rate > 0.7 * clock.rate else max(rate, 0.0)
        found = Clock(
            min(path[row] * 1e9 + rate * rules.period_ns, self._reference.end_ns), rate, 0
        )
        return found, tuple((q - near.position[row]).tolist())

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


def return_to(robot: Robot, q: Vector, expected: Vector) -> Trajectory:
    """Return one point at ``q``, for an arm that either stands there or is moving at ``expected``.

    Frozen positions do not tell which. The time is long enough to be gentle in both cases.
    """
    seconds = max(
        3 * abs(here - there) / joint.working_speed
        for joint, here, there in zip(robot.joints, q, expected, strict=True)
    )
    return Trajectory(np.array([max(seconds, 0.3)]), np.array([q]), *np.zeros((2, 1, 4)))
