"""Blend one goal into the next: the second sets off while the first is still slowing down.

Each is planned from rest to rest, and for a moment their joint motions add up.
"""

from dataclasses import replace

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.control.reference import Reference
from scara_control.execution.motion import Motion
from scara_control.execution.splices import Splice
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.limits import check_ranges, check_rates
from scara_control.model.load import Load
from scara_control.model.path_kinematics import with_tool
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.timing.collisions import check_plan

# What to try of the longest overlap, if the sum passes a limit.
_SHARES = (1.0, 0.75, 0.5, 0.3)
_LONGEST_SECONDS = 2.0


def plan_blend(
    robot: Robot, running: Reference, following: Motion, load: Load, radius: float, earliest: float
) -> Splice | None:
    """Return the splice that cuts the corner within ``radius``, or None if there is none.

    ``following`` starts where ``running`` ends, with ``load``. No event may lie in the overlap.
    """
    end, plan = running.end_ns / 1e9, following.plan
    g = with_tool(robot.geometry, plan.segments[0].tool)
    old = running.between(end - _LONGEST_SECONDS, end)
    earliest = max([earliest, *(event.time + 1e-9 for event in running.events)])
    old = old[int(np.searchsorted(old.time, earliest)) :]
    new = following.joints
    first_event = min((event.time for event in following.events), default=np.inf)
    if len(old) < 3:
        return None

    def rows_within(q: Array) -> int:
        points = tool_poses(g, q)[:, :3]
        return int(np.cumprod(np.linalg.norm(points - points[0], axis=1) <= radius).sum())

    most = min(rows_within(old.position[::-1]), rows_within(new.position[: len(old)]))
    most = min(most, int(np.searchsorted(new.time, first_event)), len(new) - 1)
    for rows in (round(share * most) for share in _SHARES):
        if rows < 3:
            break
        tail, both = np.array(old[-rows:].arrays[1:]), np.array(new.arrays[1:])
        both[:, :rows] += tail
        both[0, :rows] -= new.position[0]
        both[:, 0] = tail[:, 0]
        joints = Trajectory(new.time, *both)
        near = joints[: rows + 4]
        try:
            check_ranges(robot, near.time, near.position, plan.locate)
            check_rates(robot, robot.known_dynamics(load), near, plan.locate)
            check_plan(plan, joints.time, joints.position, tuple(joints.position[0]))
        except RefusedError:
            continue
        return Splice(float(old.time[-rows]), replace(following, joints=joints))
    return None
