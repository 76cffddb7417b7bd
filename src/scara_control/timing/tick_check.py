"""How much too fast each tick of a motion is, for the joints' limits and the program's rates."""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.limits import jerks, peak_rates
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices
from scara_control.timing.constraints import TimingConstraints, tool_stretch
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.schedule import Schedule, Setpoints

CHECKED = 0.9999
"""This much of a limit counts as all of it, since the CLIK's rounding comes on top."""

_POWERS = {"speed": 1, "acceleration": 2, "effort": 2, "jerk": 3}
_BLOCK = 20_000


def needed_stretches(
    schedule: Schedule, setpoints: Setpoints, constraints: TimingConstraints, limits: JointLimits
) -> Array:
    """Return for each tick about how many times as long the motion must take to fit."""
    needed, events = np.zeros(len(setpoints.moves)), schedule.events()
    speed_fraction = np.where(constraints.timed, 1.0, constraints.speed_fraction)
    for first in range(0, len(needed), _BLOCK):
        block = slice(first, first + _BLOCK + 3)
        joints, moves = setpoints.joints[block], setpoints.moves[block]
        rates = peak_rates(limits.robot, limits.dynamics, joints, events)
        rates["speed"] /= _with_next(speed_fraction[moves])[:, None]
        for kind, values in rates.items():
            use = (values / getattr(limits, kind)).max(axis=1) / CHECKED
            needed[block] = np.maximum(needed[block], use ** (1 / _POWERS[kind]))
        if np.isfinite(constraints.tool).any():
            needed[block] = np.maximum(
                needed[block], _for_tool(schedule, joints, moves, constraints)
            )
    return needed


def _for_tool(
    schedule: Schedule, joints: Trajectory, moves: Indices, constraints: TimingConstraints
) -> Array:
    path = schedule.path
    allowed, on_arc = constraints.tool[:, moves], path.route.shapes.angle[moves] != 0
    if len(rows := np.flatnonzero(on_arc & schedule.solved[moves])):
        distance = schedule.distance(joints.time[rows])[1]
        on_arc[rows[path.is_rounded(moves[rows], distance)[0]]] = False
    # Along an arc the acceleration and jerk are exact, and its own curvature does not count.
    allowed[1, on_arc] = allowed[3, on_arc] = np.inf
    tool = path.route.tool_motion(np.array(joints.arrays[1:]), moves)
    # A profile runs at exactly its stated rates.
    return tool_stretch(_with_next(allowed), tool, jerks(Trajectory(joints.time, *tool))[0]) - 1e-9


def _with_next(values: Array) -> Array:
    """Return for each tick, along the last axis, the larger of its value and the next tick's."""
    return np.asarray(np.maximum(values, np.append(values[..., 1:], values[..., -1:], axis=-1)))
