"""How far the closed form is from Pinocchio's full model, over the joints' ranges."""

import dataclasses
import itertools
import math

import numpy as np
import pinocchio

from scara_control.description.reduction import FullModel
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.robot import Drive, Robot

_SAMPLES = 3000


def position_error(robot: Robot, full: FullModel) -> float:
    """Return the largest distance, in metres, between the two models' tools."""
    data, positions = full.model.createData(), _positions(robot)
    exact = []
    for q in positions[:, robot.chain_order]:
        pinocchio.forwardKinematics(full.model, data, q)
        exact.append(pinocchio.updateFramePlacement(full.model, data, full.tool).translation.copy())
    return float(np.linalg.norm(tool_poses(robot.geometry, positions)[:, :3] - exact, axis=1).max())


def effort_errors(robot: Robot, full: FullModel) -> list[float]:
    """Return each joint's largest difference in effort, from base to tool, at up to full speed.

    Rotors and friction are left out, because Pinocchio's model has neither.
    """
    bare = tuple(dataclasses.replace(joint, damping=0.0, drive=Drive()) for joint in robot.joints)
    k = dataclasses.replace(robot, joints=bare).constants(robot.masses.payload)
    data, order, q = full.model.createData(), robot.chain_order, _positions(robot)
    speeds = [joint.working_speed * (role in order) for role, joint in enumerate(robot.joints)]
    v, a = np.random.default_rng(1).uniform(-1, 1, (2, *q.shape)) * speeds
    states = list(zip(q, v, 5 * a, strict=True))
    ours = np.array([generated_dynamics.inverse_dynamics(*state, k) for state in states])[:, order]
    exact = np.array([pinocchio.rnea(full.model, data, *np.array(s)[:, order]) for s in states])
    return [float(error) for error in np.abs(ours - exact).max(axis=0)]


def _positions(robot: Robot) -> Array:
    """Return the corners of the joints' ranges, and seeded poses between them."""
    ranges = np.zeros((4, 2))
    for role in robot.chain_order:
        joint = robot.joints[role]
        unbounded = 0.5 if joint.prismatic else math.pi
        bounded = math.isfinite(joint.lower)
        ranges[role] = (joint.lower, joint.upper) if bounded else (-unbounded, unbounded)
    between = np.random.default_rng(0).uniform(ranges[:, 0], ranges[:, 1], (_SAMPLES, 4))
    return np.vstack((list(itertools.product(*ranges)), between))
