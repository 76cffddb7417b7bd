"""One motion on a trajectory driver: where the driver has got to, and what will stop it there.

A driver replaces a trajectory at once, so a braking that starts in the wrong place is a jump.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scara_control.control.clock import Clock
from scara_control.control.supervisor import Supervisor
from scara_control.execution.rendering import KEEPING_UP, Renderer, bridged, return_to, taking_over
from scara_control.model.kinematics import REST, Vector
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import DriverSettings

# An arm below this share of the clock's rate is not being driven along the path any more.
_STANDING = 0.2
_SECONDS_TO_SETTLE = 0.1
# A driver may repeat the position of a moving arm for this long.
_LONGEST_REPEAT_NS = 25_000_000


class _Reading(NamedTuple):
    time_ns: int
    position: Vector
    setpoint_velocity: Vector


class _Braking(NamedTuple):
    time_ns: int
    clock: Clock
    due_ns: float
    end: Vector


class DrivenMotion:
    """Reads the ``supervisor``, which has just been given the motion for an arm at ``q``.

    ``age_ns`` tells how long ago the newest sample was taken, when a trajectory is ready to go.
    """

    def __init__(
        self, robot: Robot, supervisor: Supervisor, settings: DriverSettings, q: Vector
    ) -> None:
        reference = supervisor.reference
        assert reference is not None
        self._robot, self._supervisor, self._tolerance = robot, supervisor, settings.goal_tolerance
        self._renderer = Renderer(reference, supervisor.rules, settings.point_spacing)
        self._start, self._v, self._now_ns = q, REST, 0
        self._read_ns = 0
        self._changes: deque[_Reading] = deque(maxlen=2)
        # How long the arm takes to follow its driver's command.
        self._delay_ns = 0.0
        self._braking: _Braking | None = None
        travel = max(np.abs(window.position - q).max() for window in reference.windows)
        self.must_move = bool(travel > 4 * self._tolerance)

    def see(self, now_ns: int, q: Vector | None, v: Vector) -> None:
        state, self._now_ns = self._supervisor.state, now_ns
        if q is None or not math.isfinite(sum(q)):
            return
        self._v, self._read_ns = v, now_ns
        if not self._changes or q != self._changes[-1].position:
            self._changes.append(_Reading(now_ns, q, state.setpoint.velocity))
        if self.must_move and gap(q, self._start) >= self._tolerance:
            self.must_move = False
            if state.clock.rate > 0:
                behind_ns = (
                    state.clock.path_ns - self._renderer.locate(state.clock, q, v)[0].path_ns
                )
                self._delay_ns = max(behind_ns / state.clock.rate, 0.0)

    @property
    def _repeats(self) -> bool:
        changed_ns = self._changes[-1].time_ns if self._changes else self._read_ns
        return self._read_ns - changed_ns > _LONGEST_REPEAT_NS

    @property
    def frozen(self) -> bool:
        """Whether positions stopped changing at full speed. An arm that stops slows down first."""
        if self.must_move or len(self._changes) < 2 or not self._repeats:
            return False
        before, last = self._changes
        expected = math.hypot(*last.setpoint_velocity) * (last.time_ns - before.time_ns) / 1e9
        return math.dist(before.position, last.position) > KEEPING_UP * expected > 0

    def set_off(self, override: float) -> tuple[Clock, Trajectory]:
        """Return the rest of the motion for a resting arm, and the clock at its start."""
        state = self._supervisor.state
        clock, q = state.clock, state.watch.position
        if clock.path_ns:
            clock = self._renderer.locate(clock, q, REST)[0]
        return clock, self._renderer.onward(clock, override, self._supervisor.dynamics, q)

    def brake(
        self, slope: float, age_ns: Callable[[], int], refused: bool = False
    ) -> tuple[Clock, Trajectory]:
        """Return a braking, and the clock at its start. ``refused``: the driver has given up."""
        state = self._supervisor.state
        clock, q = state.clock, state.watch.position
        if not state.watch.blind or (self._read_ns == self._now_ns and not self._repeats):
            return self._brake_arm(clock, slope, age_ns, refused)
        standing = self._repeats and not self.frozen
        if refused or standing or self.must_move:
            return self._noted(clock, return_to(self._robot, q, state.setpoint.position))
        ramp = self._renderer.braking(clock, slope, self._supervisor.dynamics)
        return self._noted(clock, taking_over(ramp, age_ns() / 1e9))

    @property
    def should_rest(self) -> bool:
        return self._braking is not None and self._now_ns > self._braking.due_ns

    def brake_again(self, slope: float, age_ns: Callable[[], int]) -> Trajectory | None:
        """Return another braking if the arm is seen to run on along the path."""
        assert self._braking is not None
        (then_ns, clock, _, end), watch = self._braking, self._supervisor.state.watch
        if watch.blind or gap(watch.position, end) <= self._tolerance:
            return None
        clock = clock._replace(path_ns=clock.path_ns + clock.rate * (self._now_ns - then_ns))
        if self._renderer.locate(clock, watch.position, self._v)[0].rate <= _STANDING * clock.rate:
            return None
        return self._brake_arm(clock, slope, age_ns, refused=False)[1]

    def _brake_arm(
        self, clock: Clock, slope: float, age_ns: Callable[[], int], refused: bool
    ) -> tuple[Clock, Trajectory]:
        k = self._supervisor.dynamics
        arm, offset = self._renderer.locate(clock, self._supervisor.state.watch.position, self._v)
        off_path = gap(offset, REST) > self._tolerance
        if refused or off_path or self.must_move or arm.rate <= _STANDING * clock.rate:
            return self._noted(arm, bridged(self._renderer.braking(arm, slope, k), offset))
        ahead_ns = min(arm.path_ns + arm.rate * self._delay_ns, max(clock.path_ns, arm.path_ns))
        command = arm._replace(path_ns=ahead_ns)
        ramp = self._renderer.braking(command, slope, k)
        return self._noted(command, taking_over(ramp, age_ns() / 1e9))

    def _noted(self, clock: Clock, points: Trajectory) -> tuple[Clock, Trajectory]:
        seconds = points.time[-1] + self._supervisor.rules.lag + _SECONDS_TO_SETTLE
        end = tuple(points.position[-1].tolist())
        self._braking = _Braking(self._now_ns, clock, self._now_ns + seconds * 1e9, end)
        return clock, points


def gap(q: Vector, other: Vector) -> float:
    return max(abs(a - b) for a, b in zip(q, other, strict=True))
