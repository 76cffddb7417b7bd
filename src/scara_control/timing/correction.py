"""Add a learnt correction to a plan, and check the result like any motion."""

import dataclasses
import math

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import SLIDE, Array, Vector
from scara_control.model.limits import check_ranges, check_rates
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.programs.correction import Correction, robot_checksum
from scara_control.timing.collisions import check_plan
from scara_control.timing.plan import Plan

LARGEST_OFFSETS = np.array([0.1, 0.1, 0.02, 0.1])
"""The most that a correction may add to each joint, in rad or m."""

# The same program gives the same joints to within this, in rad or m.
_SAME_MOTION = 1e-4
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


def by_role(robot: Robot, correction: Correction, values: Array) -> Array:
    """Return one of a correction's arrays with four columns, in role order."""
    result = np.zeros((len(values), 4))
    result[:, [robot.role_names.index(name) for name in correction.joint_names]] = values
    return result


def check_belongs(robot: Robot, correction: Correction, joints: Trajectory) -> None:
    """Refuse a correction that was learnt for other ``joints`` than these."""
    remedy = "learn another with `scara learn`"
    is_same_robot = sorted(correction.joint_names) == sorted(robot.role_names)
    if not is_same_robot or correction.robot != robot_checksum(robot):
        raise RefusedError(f"{correction.source} was learnt on another robot or tool; {remedy}")
    other = f"{correction.source} was learnt for another program, load or timing"
    learnt, planned = correction.time[-1], joints.time[-1]
    if abs(learnt - planned) > 1e-5:
        raise RefusedError(f"{other}: it lasts {learnt:g} s, and this {planned:g} s; {remedy}")
    gap = joints.at(correction.time).position - by_role(robot, correction, correction.planned)
    gap -= math.tau * np.round(gap[0] / math.tau) * (np.arange(4) != SLIDE)
    row, role = divmod(int(np.abs(gap).argmax()), 4)
    if abs(gap[row, role]) > _SAME_MOTION:
        joint = robot.joints[role]
        differs = f"{joint.name} differs by {abs(gap[row, role]):.3g} {joint.unit}"
        raise RefusedError(f"{other}: at {correction.time[row]:.3f} s, {differs}; {remedy}")


def with_offsets(joints: Trajectory, offsets: Array) -> Trajectory:
    """Add the B-spline whose control points, ``offsets``, are spread evenly over the motion."""
    step = joints.time[-1] / (len(offsets) - 1)
    piece = np.minimum(joints.time // step, len(offsets) - 2).astype(int)
    windows = np.pad(offsets, ((1, 1), (0, 0)))[piece + np.arange(4)[:, None]]
    terms, s = np.tensordot(_B_SPLINE, windows, 1), (joints.time / step - piece)[:, None]
    polynomial = np.polynomial.polynomial
    added = (
        polynomial.polyval(s, polynomial.polyder(terms, order), tensor=False) / step**order
        for order in range(3)
    )
    return Trajectory(joints.time, *map(np.add, joints.arrays[1:], added))


def corrected(
    robot: Robot,
    dynamics: Vector | None,
    plan: Plan,
    joints: Trajectory,
    correction: Correction,
    measured: Vector | None = None,
) -> Plan:
    """Return ``plan``, whose joints are ``joints``, with the correction. Or else refuse it."""
    check_belongs(robot, correction, joints)
    offsets = by_role(robot, correction, correction.offset)
    for role in np.flatnonzero(np.abs(offsets).max(axis=0) > LARGEST_OFFSETS):
        joint, largest = robot.joints[role], np.abs(offsets[:, role]).max()
        raise RefusedError(
            f"{correction.source} moves joint {joint.name} by {largest:.3g} {joint.unit}, "
            f"and a correction may by {LARGEST_OFFSETS[role]:g} {joint.unit} at most"
        )
    joints = with_offsets(joints, offsets)
    try:
        check_ranges(robot, joints.time, joints.position, plan.locate, units=plan.units)
        check_rates(robot, dynamics, joints, plan.locate, plan.events, plan.units)
        clearance = check_plan(plan, joints.time, joints.position, measured)
    except RefusedError as error:
        error.args = (f"{error}, with the correction {correction.source}",)
        raise
    task = tool_trajectory(robot.geometry, np.array(joints.arrays[1:]))
    task[0, :, 3] -= plan.path.route.turns
    return dataclasses.replace(
        plan,
        task=Trajectory(joints.time, *task),
        joint_stretches=(joints,),
        clearance=clearance.least,
        uncorrected_task=plan.task,
    )
