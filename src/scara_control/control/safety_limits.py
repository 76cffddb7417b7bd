"""The supervisor's limits for a robot and a driver, and its faults in words."""

import math

from scara_control.control import faults
from scara_control.control.clock import RampLimits
from scara_control.control.estimation import observer_time_constant
from scara_control.control.feedback import FeedbackLimits
from scara_control.control.supervision import SafetyLimits
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Joint, Robot
from scara_control.settings.driver import PLANT, TRAJECTORY, DriverSettings
from scara_control.settings.supervisor import SupervisorSettings

SETTLE_SECONDS = 0.3
"""How long a log goes on once a stop has ended, to show the arm at rest."""

# A ramp leaves the rest of each limit to the feedback.
_RAMP_FRACTION = 0.95
# Where velocities are only watched they are smoothed, since drivers may repeat a position so long.
_COARSE_PERIOD = 0.008
# An error of the wrist moves the tool much less than one of the arm.
_WRIST_ALLOWANCE = 4.0


def make_limits(
    robot: Robot, settings: SupervisorSettings, driver: DriverSettings, period_ns: int
) -> SafetyLimits:
    def by_kind(slide: float, angle: float) -> Vector:
        return tuple(slide if joint.prismatic else angle for joint in robot.joints)

    def effort(joint: Joint) -> float:
        usable = _RAMP_FRACTION * joint.effort_limit - joint.coulomb_friction
        return math.inf if robot.problems else usable

    def acceleration(joint: Joint) -> float:
        if math.isinf(min(joint.acceleration_limit, effort(joint))):
            return joint.working_speed / settings.ramp_time
        return _RAMP_FRACTION * joint.acceleration_limit

    simulated, servoed = driver.driver == PLANT, driver.driver == TRAJECTORY
    period, near = period_ns / 1e9, settings.event_tolerance
    # What a servo reports as efforts may be currents, so there the setting must ask for this.
    force = (
        robot.contact_force * (not servoed)
        if settings.contact_force is None
        else settings.contact_force
    )
    feedback = FeedbackLimits(
        timeout=settings.feedback_timeout,
        lag=driver.max_lag if servoed else 0.0,
        frozen_travel=settings.frozen_travel,
        speed=tuple(settings.overspeed * joint.speed_limit for joint in robot.joints),
        jump=by_kind(settings.max_slide_error / 2, settings.max_angle_error / 2),
        wrap=tuple(math.tau * joint.continuous for joint in robot.joints),
        trusts_velocity=simulated,
        observer_time_constant=observer_time_constant(max(period, _COARSE_PERIOD * servoed)),
    )
    return SafetyLimits(
        period_ns=float(period_ns),
        feedback=feedback,
        lower=tuple(float(joint.lower) for joint in robot.joints),
        upper=tuple(float(joint.upper) for joint in robot.joints),
        range_margin=by_kind(settings.slide_range_margin, settings.angle_range_margin),
        following_error=by_kind(settings.max_slide_error, settings.max_angle_error),
        saturation_time=settings.saturation_time,
        command_gap=math.inf if servoed else settings.max_command_gap,
        arrival_tolerance=(
            (driver.goal_tolerance,) * 4 if servoed else (near, near, near, _WRIST_ALLOWANCE * near)
        ),
        arrival_time=driver.arrival_time,
        stop_slope=1 / settings.stop_time,
        ramp_slope=1 / settings.ramp_time,
        ramp_limits=RampLimits(
            tuple(map(acceleration, robot.joints)), tuple(map(effort, robot.joints))
        ),
        has_brakes=simulated,
        contact_force=float(force),
    )


def explain(robot: Robot, limits: SafetyLimits, fault: faults.Fault) -> str:
    """Return a fault that `supervision.supervise` found, in words."""
    joint, value, lag = robot.joints[fault.joint], fault.value, limits.feedback.lag
    name, unit = f"joint {joint.name}", joint.unit
    return {
        faults.COMMAND_GAP: f"the control loop was held up: the arm had no command for "
        f"{value:.2f} s, and may have left its path",
        faults.NOT_ARRIVED: f"the arm has not arrived: {name} stays {value:.3g} {unit} from its "
        f"point, and may be {limits.arrival_tolerance[fault.joint]:g} {unit} from it "
        f"({'goal_tolerance' if lag else 'event_tolerance'})",
        faults.STALE: f"feedback is stale: nothing new has come for {value:.2f} s",
        faults.NOT_FINITE: "feedback is not finite: a joint's position is NaN or infinite",
        faults.FROZEN: f"the arm does not follow, or its feedback is frozen: no position "
        f"has changed for {value:.2f} s of motion (for an arm that sticks, see frozen_travel)",
        faults.JUMP: f"feedback has jumped: {name} reads {value:.3g} {unit} away from its last "
        "reading, which is further than it can have moved",
        faults.FOLLOWING: f"following error: {name} is {value:.3g} {unit} off its setpoint, and "
        f"may be {limits.following_error[fault.joint]:g} {unit} off"
        + (f" and {lag:g} s behind" if lag else ""),
        faults.RANGE: f"{name} is at {value:.4g} {unit}, outside its range of {joint.lower:.4g} "
        f"to {joint.upper:.4g} {unit}",
        faults.OVERSPEED: f"overspeed: {name} moves at {value:.3g} {unit}/s, and its limit is "
        f"{joint.speed_limit:g} {unit}/s",
        faults.SATURATION: "saturation: an effort has been at its limit for "
        f"{limits.saturation_time:g} s; the load is too heavy, the arm is blocked, or the gains "
        "are unstable",
        faults.CONTACT: f"contact: {name} meets {value:.3g} {joint.effort_unit} that the model "
        "does not explain; the arm has hit something, or the load or the expected_delay "
        "is wrong (contact_force)",
    }[fault.cause]
