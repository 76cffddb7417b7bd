"""Check joint setpoints against the joints' ranges, speeds and efforts."""

from collections.abc import Callable

import numpy as np

from experiment_io.errors import LimitError
from experiment_io.progress import Progress, no_progress
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Joint, Robot
from scara_control.trajectory import Trajectory

Locate = Callable[[float], str]
"""Says where a motion is at a time, as the start of a message."""

# A motion may run exactly to a limit, so rounding must not count as passing it.
_ROUNDING = 1e-6
_BLOCK = 2000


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


def check_speeds(robot: Robot, time: Array, velocities: Array, locate: Locate) -> None:
    _check_peaks(robot, "speed", time, velocities, locate)


def check_motion(
    robot: Robot,
    dynamics: Vector,
    joints: Trajectory,
    locate: Locate,
    progress: Progress = no_progress,
) -> Array:
    """Refuse a motion that passes any limit. Return the efforts that it needs at each sample."""
    check_ranges(robot, joints.time, joints.position, locate, start=joints.position[0])
    check_speeds(robot, joints.time, joints.velocity, locate)
    # The samples can miss a ramp that is shorter than a tick; the mean over each tick cannot.
    mean = joints.acceleration.copy()
    mean[:-1] = np.diff(joints.velocity, axis=0) / np.diff(joints.time)[:, None]
    sampled, averaged = np.empty((2, len(joints), 4))
    for first in range(0, len(joints), _BLOCK):
        progress("Checking the efforts", first / len(joints))
        rows = slice(first, first + _BLOCK)
        q, v = joints.position[rows].tolist(), joints.velocity[rows].tolist()
        for efforts, a in ((sampled, joints.acceleration), (averaged, mean)):
            states = zip(q, v, a[rows].tolist(), strict=True)
            efforts[rows] = [inverse_dynamics(*state, dynamics) for state in states]
    worst = np.maximum(np.abs(sampled), np.abs(averaged))
    _check_peaks(robot, "effort", joints.time, worst, locate)
    return sampled


def _check_peaks(robot: Robot, kind: str, time: Array, values: Array, locate: Locate) -> None:
    """Refuse the speed or the effort that is the furthest over its joint's limit."""
    limits = [getattr(joint, f"{kind}_limit") for joint in robot.joints]
    shares = np.abs(values) / limits
    row, role = divmod(int(shares.argmax()), 4)
    if not shares[row, role] <= 1 + _ROUNDING:
        joint, peak = robot.joints[role], abs(float(values[row, role]))
        what, unit = (
            ("a speed", f"{joint.unit}/s") if kind == "speed" else ("an effort", joint.effort_unit)
        )
        raise LimitError(
            f"{locate(time[row])} joint {joint.name} would need {what} of {peak:.5g} {unit}, "
            f"over its limit of {limits[role]:g} {unit}",
            joint=joint.name,
            time=float(time[row]),
            value=peak,
            limit=limits[role],
        )
