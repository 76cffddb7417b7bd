"""Check joint setpoints against the joints' ranges, speeds, accelerations and efforts."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import LimitError
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event, Load
from scara_control.model.robot import Joint, Robot
from scara_control.model.trajectory import Trajectory

Locate = Callable[[float], str]
"""Says where a motion is at a time, as the start of a message."""

# A motion may run exactly to a limit, so rounding must not count as passing it.
_ROUNDING = 1e-6
# Below this speed and this acceleration, their signs are those of rounding errors.
_STANDING, _SETTING_OFF = 1e-6, 1e-3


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


def check_rates(
    robot: Robot,
    dynamics: Vector | None,
    joints: Trajectory,
    locate: Locate,
    events: Sequence[Event] = (),
) -> None:
    """Refuse a motion that is too fast. Without ``dynamics`` its efforts are not checked.

    ``dynamics`` is that of the load at the start, which ``events`` may change.
    """
    check_peaks(robot, "speed", joints.time, joints.velocity, locate)
    steps = np.diff(joints.position, axis=0) / np.diff(joints.time)[:, None]
    check_peaks(robot, "speed", joints.time, steps, locate)
    both = joints, with_mean_accelerations(joints)
    hardest = np.abs([one.acceleration for one in both]).max(axis=0)
    check_peaks(robot, "acceleration", joints.time, hardest, locate)
    if dynamics is not None:
        needed = np.abs([needed_efforts(robot, dynamics, one, events) for one in both]).max(axis=0)
        check_peaks(robot, "effort", joints.time, needed, locate)


def with_mean_accelerations(joints: Trajectory) -> Trajectory:
    """The samples can miss a ramp that is shorter than a tick; the mean over each tick cannot."""
    mean = joints.acceleration.copy()
    mean[:-1] = np.diff(joints.velocity, axis=0) / np.diff(joints.time)[:, None]
    return dataclasses.replace(joints, acceleration=mean)


def needed_efforts(
    robot: Robot, dynamics: Vector, joints: Trajectory, events: Sequence[Event] = ()
) -> Array:
    """Return the efforts that ``joints`` take, dry friction included, with each moment's load."""
    result = sliding_direction(joints) * [joint.coulomb_friction for joint in robot.joints]
    for constants, rows in loads_along(robot, dynamics, joints.time, events):
        result[rows] += efforts(constants, *(array[rows] for array in joints.arrays[1:]))
    return result


def sliding_direction(joints: Trajectory) -> Array:
    """Return the sign of each joint's velocity, or at rest that in which it sets off, or 0."""
    _, _, v, a = joints.arrays
    return np.sign(np.where(np.abs(v) > _STANDING, v, a * (np.abs(a) > _SETTING_OFF)))


def loads_along(
    robot: Robot, dynamics: Vector, time: Array, events: Sequence[Event]
) -> Iterator[tuple[Vector, NDArray[np.bool_] | slice]]:
    """Yield the dynamics of each assumed load, and the rows of ``time`` at which it is carried."""
    changes = [(event.time, event.assumed) for event in events if event.assumed is not None]
    if not changes:
        yield dynamics, slice(None)
        return
    numbers: dict[Load | None, int] = {None: 0}
    order = np.array([0, *(numbers.setdefault(load, len(numbers)) for _, load in changes)])
    carried = order[np.searchsorted([at for at, _ in changes], time, side="right")]
    for load, number in numbers.items():
        yield dynamics if load is None else robot.constants(load), carried == number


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
