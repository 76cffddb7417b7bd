"""Check joint setpoints against the joints' ranges, speeds, accelerations and efforts."""

from collections.abc import Callable

import numpy as np

from experiment_io.errors import LimitError
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Joint, Robot
from scara_control.trajectory import Trajectory

Locate = Callable[[float], str]
"""Says where a motion is at a time, as the start of a message."""

# A motion may run exactly to a limit, so rounding must not count as passing it.
_ROUNDING = 1e-6


def at_time(time: float) -> str:
    """Locate a motion whose program is not known."""
    return f"at t = {time:.3f} s"


def range_excess(joint: Joint, positions: Array) -> Array:
    """Return how far each position is outside the joint's range; 0 inside."""
    excess = np.maximum(joint.lower - positions, positions - joint.upper)
    return np.where(excess > _ROUNDING, excess, 0.0)


def check_ranges(
    robot: Robot, time: Array, positions: Array, locate: Locate, start: Array | None = None
) -> None:
    """Refuse positions out of range. A joint that is out at ``start`` may return from there."""
    for role, joint in enumerate(robot.joints):
        excess = range_excess(joint, positions[:, role])
        row = int(excess.argmax())
        allowed = 0.0 if start is None else float(range_excess(joint, start[role])) + _ROUNDING
        if excess[row] > allowed:
            value = float(positions[row, role])
            raise LimitError(
                f"{locate(time[row])} joint {joint.name} would be at {value:.6g} {joint.unit}, "
                f"outside its range of {joint.lower:.6g} to {joint.upper:.6g} {joint.unit}",
                joint=joint.name,
                time=float(time[row]),
                value=value,
                limit=joint.upper if value > joint.upper else joint.lower,
            )


def check_rates(robot: Robot, dynamics: Vector | None, joints: Trajectory, locate: Locate) -> None:
    """Refuse a motion that is too fast. Without ``dynamics`` its efforts are not checked."""
    time, q, v, a = joints.arrays
    check_peaks(robot, "speed", time, v, locate)
    # The samples can miss a ramp that is shorter than a tick; the mean over each tick cannot.
    mean = a.copy()
    mean[:-1] = np.diff(v, axis=0) / np.diff(time)[:, None]
    check_peaks(robot, "acceleration", time, np.maximum(np.abs(a), np.abs(mean)), locate)
    if dynamics is not None:
        sampled, averaged = (np.abs(efforts(dynamics, q, v, rates)) for rates in (a, mean))
        check_peaks(robot, "effort", time, np.maximum(sampled, averaged), locate)


def check_peaks(robot: Robot, kind: str, time: Array, values: Array, locate: Locate) -> None:
    """Refuse the speed, acceleration or effort that is the furthest over its joint's limit."""
    limits = [getattr(joint, f"{kind}_limit") for joint in robot.joints]
    shares = np.abs(values) / limits
    row, role = divmod(int(shares.argmax()), 4)
    if not shares[row, role] <= 1 + _ROUNDING:
        joint, peak = robot.joints[role], abs(float(values[row, role]))
        what, unit = {
            "speed": ("a speed", f"{joint.unit}/s"),
            "acceleration": ("an acceleration", f"{joint.unit}/s²"),
            "effort": ("an effort", joint.effort_unit),
        }[kind]
        raise LimitError(
            f"{locate(time[row])} joint {joint.name} would need {what} of {peak:.5g} {unit}, "
            f"over its limit of {limits[role]:g} {unit}",
            joint=joint.name,
            time=float(time[row]),
            value=peak,
            limit=limits[role],
        )
