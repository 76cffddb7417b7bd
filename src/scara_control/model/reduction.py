"""Reduce a Pinocchio model to the planar chain and vertical slide of the closed form."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import SLIDE, Array, Geometry
from scara_control.model.robot import Body, Drive, Joint, Robot
from scara_control.model.urdf import Urdf

_MAX_TILT = 1e-8
_SHORTEST_LINK = 1e-6


def reduce_to_scara(
    urdf: Urdf, tool: int, payload: int | None, drives: Mapping[str, Drive]
) -> Robot:
    """Return the SCARA that carries the frame ``tool``. Joints off its chain are locked at 0.

    ``payload`` is the frame of the link that stands for the load, if the URDF has one.
    """
    model, chain = urdf.model, urdf.chain(tool)
    data, zero = model.createData(), pinocchio.neutral(model)
    pinocchio.computeJointJacobians(model, data, zero)
    pinocchio.updateFramePlacements(model, data)

    ids, signs = _assign_roles(urdf, data, chain)
    turning = [joint for role, joint in enumerate(ids) if role != SLIDE]
    axes = [data.oMi[joint].translation for joint in turning]
    geometry = _geometry(urdf.source, axes, data.oMf[tool], signs)
    offsets = (geometry.shoulder_offset, geometry.elbow_offset, geometry.wrist_offset)
    link_frames = [
        pinocchio.SE3(pinocchio.rpy.rpyToMatrix(0.0, 0.0, float(angle)), axis)
        for angle, axis in zip(np.cumsum(offsets), axes, strict=True)
    ]

    bodies, lifted_mass = np.zeros((3, 4)), 0.0
    for joint in range(1, model.njoints):
        supports = list(model.supports[joint])
        inertia = data.oMi[joint].act(model.inertias[joint])
        link = sum(axis in supports for axis in turning) - 1
        if link >= 0:
            bodies[link] += _planar(inertia, link_frames[link])
        if ids[SLIDE] in supports:
            lifted_mass += inertia.mass

    load_mass, unit_load = _payload(urdf, data, tool, payload)
    per_kilogram = _planar(unit_load, link_frames[2])
    bodies[2] -= load_mass * per_kilogram
    robot = Robot(
        name=model.name,
        urdf=urdf.text,
        root_frame=next(iter(urdf.links)),
        joints=tuple(
            _joint(urdf, joint, role == SLIDE, chain.index(joint), drives)
            for role, joint in enumerate(ids)
        ),
        geometry=geometry,
        bodies=tuple(Body(*row) for row in bodies.tolist()),
        lifted_mass=lifted_mass - load_mass,
        payload=load_mass,
        payload_per_kilogram=Body(*per_kilogram.tolist()),
    )
    _check_masses(urdf.source, robot)
    return robot


def _assign_roles(urdf: Urdf, data: Any, chain: Sequence[int]) -> tuple[list[int], list[float]]:
    """Return the joints' ids in role order, and whether each axis points up or down."""
    model = urdf.model
    turning, sliding, signs = [], [], {}
    for joint in chain:
        name = model.names[joint]
        if model.nvs[joint] != 1:
            raise InputError(urdf.source, f"joint '{name}' is neither revolute nor prismatic")
        twist = data.J.reshape(6, -1)[:, model.idx_vs[joint]]
        turns = bool(twist[3:].any())
        axis = twist[3:] if turns else twist[:3]
        tilt = math.atan2(math.hypot(axis[0], axis[1]), abs(axis[2]))
        if tilt > _MAX_TILT or not axis.any():
            raise InputError(
                urdf.source,
                f"the axis of joint '{name}' is {math.degrees(tilt):.3g}° off the z axis of the "
                "root link; all axes must be parallel to it",
            )
        if turns:
            turning.append(joint)
        else:
            sliding.append(joint)
        signs[joint] = math.copysign(1.0, axis[2])
    if (len(turning), len(sliding)) != (3, 1):
        raise InputError(
            urdf.source,
            f"the chain to the tool has {len(turning)} revolute and {len(sliding)} prismatic "
            "joints; 3 and 1 are needed",
        )
    ids = [turning[0], turning[1], sliding[0], turning[2]]
    return ids, [signs[joint] for joint in ids]


def _geometry(source: str, axes: Sequence[Array], tool: Any, signs: Sequence[float]) -> Geometry:
    shoulder, elbow, wrist, tip = (complex(*point[:2]) for point in (*axes, tool.translation))
    upper_arm, forearm = elbow - shoulder, wrist - elbow
    if min(abs(upper_arm), abs(forearm)) < _SHORTEST_LINK:
        raise InputError(source, "two revolute axes coincide, so every pose is singular")
    # Yaw is the heading of the tool's x axis, or of its y axis where x points up or down.
    heading = tool.rotation[:, 0 if abs(tool.rotation[2, 0]) < 0.9 else 1]
    upper_angle = math.atan2(upper_arm.imag, upper_arm.real)
    fore_angle = math.atan2(forearm.imag, forearm.real)
    yaw = math.atan2(heading[1], heading[0])
    hand = (tip - wrist) * complex(math.cos(yaw), -math.sin(yaw))
    return Geometry(
        shoulder.real,
        shoulder.imag,
        abs(upper_arm),
        abs(forearm),
        hand.real,
        hand.imag,
        float(tool.translation[2]),
        upper_angle,
        fore_angle - upper_angle,
        yaw - fore_angle,
        *signs,
    )


def _planar(inertia: Any, link_frame: Any) -> Array:
    """Return the terms of a `Body` for a spatial inertia that is given in the root frame."""
    local = link_frame.actInv(inertia)
    x, y, _ = local.lever
    about_axis = local.inertia[2, 2] + local.mass * (x**2 + y**2)
    return np.array([local.mass, local.mass * x, local.mass * y, about_axis])


def _payload(urdf: Urdf, data: Any, tool: int, payload: int | None) -> tuple[float, Any]:
    """Return the described load's mass, and one kilogram of the same shape in the root frame."""
    if payload is None:
        return 0.0, pinocchio.Inertia(1.0, data.oMf[tool].translation, np.zeros((3, 3)))
    frames = urdf.model.frames
    # Pinocchio keeps a fixed link's own inertia on the frame of its fixed joint.
    mount = frames[payload].parentFrame
    load = data.oMf[mount].act(frames[mount].inertia)
    if frames[payload].parentJoint != frames[tool].parentJoint or load.mass <= 0:
        cause = f"the payload link '{frames[payload].name}' must be fixed to the tool and have mass"
        raise InputError(urdf.source, cause)
    return load.mass, pinocchio.Inertia(1.0, load.lever, load.inertia / load.mass)


def _joint(
    urdf: Urdf, joint: int, prismatic: bool, depth: int, drives: Mapping[str, Drive]
) -> Joint:
    model = urdf.model
    name, position, rate = model.names[joint], model.idx_qs[joint], model.idx_vs[joint]
    # Pinocchio stores a continuous joint as a cosine and a sine, and bounds those.
    continuous = model.nqs[joint] == 2
    lower = -math.inf if continuous else float(model.lowerPositionLimit[position])
    upper = math.inf if continuous else float(model.upperPositionLimit[position])
    speed, effort = float(model.velocityLimit[rate]), float(model.effortLimit[rate])
    if not (lower < upper and 0 < speed < 1e100 and 0 < effort < 1e100):
        raise InputError(
            urdf.source,
            f"joint '{name}' needs a <limit> with lower < upper and a positive velocity and "
            f"effort, but has lower {lower:g}, upper {upper:g}, velocity {speed:g} and "
            f"effort {effort:g}",
        )
    damping = float(model.damping[rate])
    drive = drives.get(name, Drive())
    return Joint(name, prismatic, depth, lower, upper, speed, effort, damping, drive)


def _check_masses(source: str, robot: Robot) -> None:
    """Refuse an arm that has some way of moving without kinetic energy."""
    mass_matrix = generated_dynamics.mass_matrix(robot.home, robot.dynamics(0.0))
    values, motions = np.linalg.eigh(mass_matrix)
    if values[0] <= 1e-12:
        joint = robot.joints[int(np.abs(motions[:, 0]).argmax())]
        raise InputError(
            source,
            f"joint '{joint.name}' moves no mass or inertia, so its effort cannot be computed; "
            "give the links an <inertial>",
        )
