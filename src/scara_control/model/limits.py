"""Check joint setpoints against the joints' ranges, speeds, accelerations, jerks and efforts."""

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
from scara_control.model.units import SI, ProgramUnits, Unit

Locate = Callable[[float], str]
"""Says where a motion is at a time, as the start of a message."""

# A motion may run exactly to a limit, so rounding must not count as passing it.
_ROUNDING = 1e-6
# Below this speed and this acceleration, their signs are those of rounding errors.
_STANDING, _SETTING_OFF = 1e-6, 1e-3
_BLOCK = 20_000
_NAMES = {
    "speed": ("a speed", "/s"),
    "acceleration": ("an acceleration", "/s²"),
    "jerk": ("a jerk", "/s³"),
    "effort": ("an effort", ""),
}


def at_time(time: float) -> str:
    """Locate a motion whose program is not known."""
    return f"at t = {time:.3f} s"


def range_excess(joint: Joint, positions: Array) -> Array:
    """Return how far each position is outside the joint's range; 0 inside."""
    excess = np.maximum(joint.lower - positions, positions - joint.upper)
    return np.where(excess > _ROUNDING, excess, 0.0)


def check_ranges(
    robot: Robot,
    time: Array,
    positions: Array,
    locate: Locate,
    start: Array | None = None,
    units: ProgramUnits = SI,
) -> None:
    """Refuse positions out of range. A joint that is out at ``start`` may go no further out."""
    for role, joint in enumerate(robot.joints):
        values, first = positions[:, role], joint.middle if start is None else start[role]
        excess = np.maximum(min(joint.lower, first) - values, values - max(joint.upper, first))
        row = int(excess.argmax())
        if excess[row] > _ROUNDING:
            value, unit = float(values[row]), units.joint(joint)
            raise LimitError(
                f"{locate(time[row])} joint {joint.name} would be at {unit.text(value)}, "
                f"outside its range of {unit.number(joint.lower)} to {unit.text(joint.upper)}",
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
    units: ProgramUnits = SI,
    with_jerk: bool = True,
) -> None:
    """Refuse a motion that is too fast. Without ``dynamics`` its efforts are not checked.

    ``dynamics`` is that of the load at the start, which ``events`` may change.
    """
    worst: dict[str, list[tuple[Array, Array]]] = {}
    for first in range(0, len(joints), _BLOCK):
        block = joints[first : first + _BLOCK + 3]
        for kind, values in peak_rates(robot, dynamics, block, events, with_jerk).items():
            rows = values.argmax(axis=0)
            worst.setdefault(kind, []).append((block.time[rows], values[rows]))
    for kind, blocks in worst.items():
        time, values = map(np.concatenate, zip(*blocks, strict=True))
        check_peaks(robot, kind, time, values, locate, units)


def peak_rates(
    robot: Robot,
    dynamics: Vector | None,
    joints: Trajectory,
    events: Sequence[Event] = (),
    with_jerk: bool = True,
) -> dict[str, Array]:
    """Return by kind of limit what each row asks for: as it is, or as its mean until the next."""
    spans, both = np.diff(joints.time)[:, None], (joints, with_mean_accelerations(joints))
    speed = np.abs(joints.velocity)
    speed[:-1] = np.maximum(speed[:-1], np.abs(np.diff(joints.position, axis=0)) / spans)
    rates = {"speed": speed, "acceleration": np.maximum(*(abs(one.acceleration) for one in both))}
    if dynamics is not None:
        twice = Trajectory(*map(np.concatenate, zip(*(one.arrays for one in both), strict=True)))
        needed = np.abs(needed_efforts(robot, dynamics, twice, events))
        rates["effort"] = np.maximum(needed[: len(joints)], needed[len(joints) :])
    if with_jerk and min(joint.jerk_limit for joint in robot.joints) < np.inf:
        rates["jerk"] = np.maximum(*map(np.abs, jerks(joints)))
    return rates


def jerks(motion: Trajectory) -> Array:
    """Return the jerk after each row twice: by the accelerations, and by the positions alone."""
    time, position, _, acceleration = motion.arrays
    result = np.zeros((2, *position.shape))
    result[0, :-1] = np.diff(acceleration, axis=0) / np.diff(time)[:, None]
    spans = (time[3:] - time[:-3])[:, None] / 3
    result[1, 1:-2] = np.diff(position, 3, axis=0) / spans**3
    return result


def with_mean_accelerations(joints: Trajectory) -> Trajectory:
    """The samples can miss a ramp that is shorter than a tick; the mean over each tick cannot."""
    mean = joints.acceleration.copy()
    mean[:-1] = np.diff(joints.velocity, axis=0) / np.diff(joints.time)[:, None]
    return dataclasses.replace(joints, acceleration=mean)


def needed_efforts(
    robot: Robot, dynamics: Vector, joints: Trajectory, events: Sequence[Event] = ()
) -> Array:
    """Return the efforts that ``joints`` take, dry friction included, with each moment's load."""
    dry = [joint.coulomb_friction for joint in robot.joints]
    result = sliding_direction(joints) * dry if any(dry) else np.zeros(joints.position.shape)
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
        if (rows := carried == number).any():
            yield dynamics if load is None else robot.constants(load), rows


def check_peaks(
    robot: Robot, kind: str, time: Array, values: Array, locate: Locate, units: ProgramUnits = SI
) -> None:
    """Refuse the speed, acceleration, jerk or effort that is furthest over its joint's limit."""
    limits = [getattr(joint, f"{kind}_limit") for joint in robot.joints]
    uses = np.abs(values) / limits
    row, role = divmod(int(uses.argmax()), 4)
    if not uses[row, role] <= 1 + _ROUNDING:
        joint, peak = robot.joints[role], abs(float(values[row, role]))
        (what, per), unit = _NAMES[kind], units.joint(joint)
        unit = Unit(unit.name + per, unit.scale) if per else Unit(joint.effort_unit, 1.0)
        raise LimitError(
            f"{locate(time[row])} joint {joint.name} would need {what} of {unit.text(peak, 5)}, "
            f"over its limit of {unit.text(limits[role])}",
            joint=joint.name,
            time=float(time[row]),
            value=peak,
            limit=limits[role],
        )
