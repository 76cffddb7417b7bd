"""From a plan and an aligned log to the `Problem` of one round."""

import numpy as np

from scara_control.commissioning.learning.alignment import Aligned
from scara_control.commissioning.learning.update import Problem, Room
from scara_control.execution.nearest import nearest_times
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Geometry, Vector, tool_poses
from scara_control.model.limits import jerks, loads_along, needed_efforts
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.paths.route import TURN_LENGTH
from scara_control.timing.correction import LARGEST_OFFSETS
from scara_control.timing.plan import Plan

PADDING = 40
"""The steps before and after the motion, in which the arm may still respond."""

# Below this share of its top speed the tool is held to its time too, and not only to its path.
_SLOW = 0.003
_SINGULAR, _UNSEEN = 0.02, 0.01
# Of each limit. Efforts get more margin, since only their inertial part is foreseen.
_USED, _EFFORT_USED = 0.97, 0.93
_TOOL = np.array([1.0, 1.0, 1.0, TURN_LENGTH])


def levers_of(g: Geometry) -> Array:
    """Return about how far the tool moves per unit of each joint."""
    return np.array([g.upper_arm_length + g.forearm_length, g.forearm_length, 1.0, TURN_LENGTH])


def tool_path(g: Geometry, joints: Trajectory, scales: Array) -> Trajectory:
    return Trajectory(joints.time, *tool_trajectory(g, np.array(joints.arrays[1:])) * scales)


def resting_events(plan: Plan, joints: Trajectory) -> list[float]:
    """Return the times of the events at which the controller waits for the arm."""
    times = np.array(sorted({event.time for event in plan.events}))
    return list(times[np.abs(joints.at(times).velocity).max(axis=1, initial=0.0) < 1e-6])


def at_knots(values: Array, time: Array, knots: Array) -> Array:
    """Return the means of ``values`` around the ``knots``."""
    from scipy.ndimage import uniform_filter1d

    width = 2 * int((knots[1] - knots[0]) / time[1] / 2) + 1
    smooth = uniform_filter1d(values, width, 0, mode="nearest")
    return np.column_stack([np.interp(knots, time, column) for column in smooth.T])


def make_problem(
    robot: Robot,
    dynamics: Vector | None,
    plan: Plan,
    joints: Trajectory,
    arm: Aligned,
    offsets: Array,
) -> Problem:
    """``joints`` are the uncorrected setpoints, and ``offsets`` the correction that the run had."""
    g, time, levers = robot.geometry, arm.time, levers_of(robot.geometry)
    end = float(joints.time[-1])
    step = end / (len(offsets) - 1)
    knots = step * np.arange(-PADDING, len(offsets) + PADDING, dtype=np.float64)
    path = tool_path(g, joints, _TOOL)
    slow = _SLOW * np.linalg.norm(path.velocity, axis=1).max()
    slide = nearest_times(path, time, tool_poses(g, arm.position) * _TOOL, slow) - time
    _, q, v, _ = joints.at(time + slide).arrays
    errors = at_knots(q - v * slide[:, None] - arm.position, time, knots)

    rows = np.clip(np.rint(knots / time[1]).astype(int), 0, len(time) - 1)
    jacobian = _jacobians(g, q[rows])
    along = jacobian @ v[rows, :, None]
    across = np.eye(4) - along * along.swapaxes(1, 2) / ((along**2).sum(1, keepdims=True) + slow**2)
    weights = jacobian.swapaxes(1, 2) @ across @ jacobian
    weights += np.diag((_SINGULAR * levers) ** 2)
    is_seen = arm.is_logged[rows] & (knots >= 0) & (knots <= time[-1])
    weights[~is_seen] *= _UNSEEN
    errors[~is_seen] = 0.0

    # The arm starts, ends and waits exactly where the program says.
    is_pinned = (knots < 0) | (knots > end)
    for at in (0.0, *resting_events(plan, joints), end):
        is_pinned |= np.abs(knots - at) < 2 * step - 1e-9
    rooms = _rooms(robot, dynamics, plan, joints, rows, step)
    padded = np.pad(offsets, ((PADDING, PADDING), (0, 0)))
    return Problem(step, levers, padded, errors, weights, is_pinned, rooms)


def _jacobians(g: Geometry, q: Array) -> Array:
    columns = (tool_trajectory(g, np.array([q, 0 * q + unit, 0 * q]))[1] for unit in np.eye(4))
    return np.stack([column * _TOOL for column in columns], axis=2)


def _rooms(
    robot: Robot,
    dynamics: Vector | None,
    plan: Plan,
    joints: Trajectory,
    rows: Array,
    step: float,
) -> list[Room]:
    from scipy.ndimage import minimum_filter1d

    def limits(name: str) -> Array:
        return np.array([getattr(joint, name) for joint in robot.joints])

    def room(order: int, spare: Array, mixing: Array | None = None) -> Room:
        """``spare`` is how far the planned motion is from its lower limit and its upper one."""
        # A difference bears on the spline for this many ticks, around the middle of its points.
        reach = 2 * int(np.ceil((4 - order) * ticks / 2)) + 1
        middles = np.minimum(rows + round(ticks / 2) * (order % 2), len(time) - 1)
        middles = middles[order // 2 : len(rows) - (order + 1) // 2]
        least = minimum_filter1d(np.maximum(spare, 0.0), reach, 1, mode="nearest")[:, middles]
        mixing = np.tile(np.eye(4), (len(middles), 1, 1)) if mixing is None else mixing[middles]
        return Room(order, mixing, -least[0] * step**order, least[1] * step**order)

    time, q, v, a = joints.arrays
    ticks = step / time[1]
    ranges = np.minimum([q - limits("lower"), limits("upper") - q], LARGEST_OFFSETS)
    rooms = [room(0, _USED * ranges)]
    rates = {"speed": v, "acceleration": a, "jerk": jerks(joints)[0]}
    for order, (kind, values) in enumerate(rates.items(), start=1):
        rooms.append(room(order, _USED * limits(f"{kind}_limit") + np.array([values, -values])))
    if dynamics is None:
        return rooms
    needed, mass = needed_efforts(robot, dynamics, joints, plan.events), np.empty((len(q), 4, 4))
    for k, carried in loads_along(robot, dynamics, time, plan.events):
        at, rest = q[carried], 0 * q[carried]
        pushed = [efforts(k, at, rest, rest + unit) for unit in np.eye(4)]
        mass[carried] = np.stack(pushed, axis=2) - efforts(k, at, rest, rest)[:, :, None]
    inertia = mass.diagonal(axis1=1, axis2=2)
    left = _EFFORT_USED * limits("effort_limit") - limits("coulomb_friction")
    spare = (left + np.array([needed, -needed])) / inertia
    return [*rooms, room(2, spare, mass / inertia[:, :, None])]
