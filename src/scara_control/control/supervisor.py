"""The supervisor as a node uses it: its rules for a robot, its commands and its faults in words."""

import math

from experiment_io.errors import RefusedError
from scara_control.control import supervision
from scara_control.control.clock import Clock, RampLimits
from scara_control.control.reference import Reference, resting_rows
from scara_control.control.supervision import (
    HOLDING,
    MOVING,
    OUTSIDE,
    STOPPING,
    Fault,
    Rules,
)
from scara_control.model.kinematics import REST, Vector
from scara_control.model.robot import Joint, Robot
from scara_control.settings.supervisor import SupervisorSettings

SETTLE_SECONDS = 0.3
"""How long a log goes on once a stop has ended, to show the arm at rest."""

# A ramp leaves the rest of each limit to the feedback.
_RAMP_SHARE = 0.95


def make_rules(
    robot: Robot,
    settings: SupervisorSettings,
    period_ns: int,
    *,
    lag: float = 0.0,
    has_brakes: bool = True,
) -> Rules:
    def by_kind(slide: float, angle: float) -> Vector:
        return tuple(slide if joint.prismatic else angle for joint in robot.joints)

    def effort(joint: Joint) -> float:
        usable = _RAMP_SHARE * joint.effort_limit - joint.coulomb_friction
        return math.inf if robot.problems else usable

    def acceleration(joint: Joint) -> float:
        if math.isinf(min(joint.acceleration_limit, effort(joint))):
            return joint.working_speed / settings.ramp_time
        return _RAMP_SHARE * joint.acceleration_limit

    return Rules(
        period_ns=float(period_ns),
        lower=tuple(float(joint.lower) for joint in robot.joints),
        upper=tuple(float(joint.upper) for joint in robot.joints),
        range_margin=by_kind(settings.slide_range_margin, settings.angle_range_margin),
        speed=tuple(settings.overspeed * joint.speed_limit for joint in robot.joints),
        following_error=by_kind(settings.max_slide_error, settings.max_angle_error),
        lag=lag,
        feedback_timeout=settings.feedback_timeout,
        frozen_travel=settings.frozen_travel,
        saturation_time=settings.saturation_time,
        stop_slope=1 / settings.stop_time,
        ramp_slope=1 / settings.ramp_time,
        ramp_limits=RampLimits(
            tuple(map(acceleration, robot.joints)), tuple(map(effort, robot.joints))
        ),
        has_brakes=has_brakes,
    )


def explain(robot: Robot, rules: Rules, fault: Fault) -> str:
    """Return a fault that `supervision.supervise` found, in words."""
    joint, value = robot.joints[fault.joint], fault.value
    return {
        supervision.STALE: f"feedback is stale: nothing new has come for {value:.2f} s",
        supervision.NOT_FINITE: "feedback is not finite: a joint's position is NaN or infinite",
        supervision.FROZEN: f"the arm does not follow, or its feedback is frozen: no position "
        f"has changed for {value:.2f} s of motion (for an arm that sticks, see frozen_travel)",
        supervision.FOLLOWING: f"following error: joint {joint.name} is {value:.3g} {joint.unit} "
        f"off its setpoint, and may be {rules.following_error[fault.joint]:g} {joint.unit} off"
        + (f" and {rules.lag:g} s behind" if rules.lag else ""),
        supervision.RANGE: f"joint {joint.name} is at {value:.4g} {joint.unit}, outside its "
        f"range of {joint.lower:.4g} to {joint.upper:.4g} {joint.unit}",
        supervision.OVERSPEED: f"overspeed: joint {joint.name} moves at {value:.3g} "
        f"{joint.unit}/s, and its limit is {joint.speed_limit:g} {joint.unit}/s",
        supervision.SATURATION: "saturation: an effort has been at its limit for "
        f"{rules.saturation_time:g} s; the load is too heavy, the arm is blocked, or the gains "
        "are unstable",
    }[fault.cause]


class Supervisor:
    """Starts by holding ``q``. ``dynamics`` are the constants that ramps reckon with."""

    def __init__(
        self, robot: Robot, rules: Rules, dynamics: Vector, q: Vector, override: float = 1.0
    ) -> None:
        self.rules, self.dynamics = rules, dynamics
        self.state = supervision.hold(q, override)
        self.reference: Reference | None = None
        self._robot = robot
        self._outside_cause = ""
        self._wait_ns = 0
        self._no_rows = resting_rows()

    @property
    def cause(self) -> str:
        """Why the arm was stopped, or "" if it was not."""
        fault = self.state.fault
        if fault.cause > OUTSIDE:
            return explain(self._robot, self.rules, fault)
        return self._outside_cause

    def hold(self, q: Vector) -> None:
        """Hold an idle arm at ``q``, where others may have moved it."""
        if self.state.mode == HOLDING:
            self.state = supervision.hold(q, self.state.override)

    def follow(self, reference: Reference) -> None:
        """Start a motion with the next step, whose ``elapsed_ns`` must be 0."""
        self.check_idle()
        self.reference = reference
        watch = self.state.watch._replace(setpoint_then=reference.first)
        self.state = supervision.follow(self.state._replace(watch=watch), reference.end_ns)

    def check_idle(self) -> None:
        if self.state.mode == MOVING:
            raise RefusedError("the arm is still on its last motion")
        if self.state.mode != HOLDING:
            raise RefusedError(f"the arm was stopped ({self.cause}), and needs a reset")

    def step(self, elapsed_ns: int, q: Vector | None, v: Vector, saturated: bool) -> None:
        """Advance `state` by a tick. ``q`` is None if no feedback has come."""
        state, rows = self.state, self._no_rows
        if self._wait_ns:
            waited = min(self._wait_ns, elapsed_ns)
            self._wait_ns, elapsed_ns = self._wait_ns - waited, elapsed_ns - waited
        if self.reference is not None and MOVING <= state.mode <= STOPPING:
            path_ns = state.clock.path_ns
            rows = self.reference.rows(path_ns, path_ns + elapsed_ns + self.rules.period_ns)
        self.state = supervision.supervise(
            self.rules, self.dynamics, rows, state, elapsed_ns, bool(q), q or REST, v, saturated
        )

    def stop(self, cause: str) -> None:
        """Brake along the path, and stay stopped until a reset."""
        if self.state.mode <= MOVING:
            self._outside_cause = cause
            mode = STOPPING if self.state.mode == MOVING else supervision.STOPPED
            self.state = self.state._replace(mode=mode, fault=Fault(OUTSIDE, 0, 0.0))

    def reset(self, measured: Vector | None) -> None:
        """Forget the cause and the motion, and hold the ``measured`` pose, if one is known."""
        state = self.state
        if state.mode in (MOVING, STOPPING):
            raise RefusedError("the arm is still moving")
        if measured is None:
            raise RefusedError("there is no valid feedback to start from")
        if state.mode != HOLDING:
            self.state = supervision.hold(measured, state.override)
            self.reference, self._outside_cause = None, ""

    def set_override(self, share: float) -> None:
        self.state = self.state._replace(override=share)

    def set_clock(self, clock: Clock, wait_ns: int = 0) -> None:
        """Set the clock to where a driver that keeps its own time will be in ``wait_ns``."""
        self._wait_ns = wait_ns
        self.state = self.state._replace(clock=clock)
