"""Reduce Pinocchio's model of an arm to the planar chain and vertical slide of the closed form."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from scara_control.model.kinematics import SLIDE, Array, Geometry, Vector
from scara_control.model.robot import Body, Joint, Masses

_SHORTEST_LINK = 1e-6


@dataclass(frozen=True)
class FullModel:
    """Pinocchio's model, whose joints are the arm's from base to tool, and the tool's frame."""

    model: Any
    tool: int


@dataclass(frozen=True)
class PlanarLink:
    """A joint's link with all that is fixed to it, in the frame of the `Body` it turns with."""

    # Upper arm, forearm or hand, 0 to 2; None for the carriage of a slide that comes first.
    body: int | None
    lifted: bool
    placement: Any
    inertia: Any


class Reduction:
    """The model at one pose, in axes whose third is the ``vertical``. ``joints`` are by role."""

    def __init__(self, full: FullModel, joints: Sequence[Joint], vertical: int) -> None:
        self._model, self._full, self._joints, self._vertical = full.model, full, joints, vertical
        slide = joints[SLIDE]
        # A slide that is slightly off vertical errs the least when measured from its middle.
        self._stroke = slide.middle
        q = np.zeros(self._model.nq)
        q[slide.depth] = self._stroke
        self._data = self._model.createData()
        twists = pinocchio.computeJointJacobians(self._model, self._data, q)
        pinocchio.updateFramePlacements(self._model, self._data)
        self._view = pinocchio.SE3(np.roll(np.eye(3), 2 - vertical, axis=0), np.zeros(3))
        self._tool = self._view * self._data.oMf[full.tool]
        self._directions = [
            self._view.rotation
            @ twists[slice(0, 3) if joint.prismatic else slice(3, 6), joint.depth]
            for joint in joints
        ]
        self._turning = [role for role in range(len(joints)) if role != SLIDE]
        self._axes = [self._axis_at_tool_height(role) for role in self._turning]

    @property
    def tilts(self) -> list[float]:
        """Each joint's angle from the vertical, by role."""
        return [math.atan2(math.hypot(x, y), abs(z)) for x, y, z in self._directions]

    @property
    def vertical_in_tool(self) -> Vector:
        return tuple(self._tool.rotation[2].tolist())

    def geometry(self, source: str) -> Geometry:
        tip = complex(*self._tool.translation[:2])
        # An arm of three axes gets a wrist on its tool, which never turns.
        shoulder, elbow, wrist = (*self._axes, tip)[:3]
        upper_arm, forearm = elbow - shoulder, wrist - elbow
        if min(abs(upper_arm), abs(forearm)) < _SHORTEST_LINK:
            cause = "two revolute axes coincide"
            if len(self._axes) == 2 and abs(upper_arm) >= _SHORTEST_LINK:
                cause = "the tool is on the elbow's axis (give --tool, or 'tool_offset')"
            raise InputError(source, f"{cause}, so every pose is singular")
        # Yaw is the heading of the tool's x axis, or of its y axis where x points up or down.
        heading = self._tool.rotation[:, 0 if abs(self._tool.rotation[2, 0]) < 0.9 else 1]
        yaw = math.atan2(heading[1], heading[0])
        hand = (tip - wrist) * cmath.rect(1, -yaw)
        signs = [math.copysign(1.0, direction[2]) for direction in self._directions] + [1.0]
        return Geometry(
            base_x=shoulder.real,
            base_y=shoulder.imag,
            upper_arm_length=abs(upper_arm),
            forearm_length=abs(forearm),
            tool_x=hand.real,
            tool_y=hand.imag,
            tool_z=float(self._tool.translation[2]) - signs[SLIDE] * self._stroke,
            shoulder_offset=cmath.phase(upper_arm),
            elbow_offset=cmath.phase(forearm) - cmath.phase(upper_arm),
            wrist_offset=yaw - cmath.phase(forearm),
            shoulder_sign=signs[0],
            elbow_sign=signs[1],
            slide_sign=signs[2],
            wrist_sign=signs[3],
            vertical=self._vertical,
        )

    def links(self, g: Geometry) -> list[PlanarLink]:
        """Return what each joint moves before the next one, from base to tool, with the payload."""
        links, frames = [], self._frames(g)
        for depth in range(self._model.nq):
            body = sum(self._joints[role].depth <= depth for role in self._turning) - 1
            placement = frames[max(body, 0)].actInv(self._view * self._data.oMi[depth + 1])
            inertia = placement.act(self._model.inertias[depth + 1])
            lifted = self._joints[SLIDE].depth <= depth
            links.append(PlanarLink(body if body >= 0 else None, lifted, placement, inertia))
        return links

    def masses(self, g: Geometry, payload_link: str | None, place: str) -> Masses:
        """``payload_link`` is the link that stands for the load, as ``place`` says."""
        frames = self._frames(g)
        bodies, lifted = np.zeros((3, 4)), 0.0
        for link in self.links(g):
            if link.body is not None:
                bodies[link.body] += planar(link.inertia)
            lifted += link.inertia.mass * link.lifted
        load, unit_load = self._payload(payload_link, place)
        per_kilogram = np.zeros((3, 4))
        per_kilogram[len(frames) - 1] = planar(frames[-1].actInv(unit_load))
        bare, extra = (
            tuple(Body(*row) for row in rows.tolist())
            for rows in (bodies - load * per_kilogram, per_kilogram)
        )
        return Masses(bare, lifted - load, load, extra)

    def _frames(self, g: Geometry) -> list[Any]:
        """Return the frame of each `Body`."""
        angles = np.cumsum((g.shoulder_offset, g.elbow_offset, g.wrist_offset)).tolist()
        return [
            pinocchio.SE3(pinocchio.rpy.rpyToMatrix(0, 0, angle), np.array([at.real, at.imag, 0]))
            for at, angle in zip(self._axes, angles, strict=False)
        ]

    def _axis_at_tool_height(self, role: int) -> complex:
        """That is where an axis that is slightly off vertical errs the least."""
        point = (self._view * self._data.oMi[self._joints[role].depth + 1]).translation
        direction = self._directions[role]
        point = point + direction * (self._tool.translation[2] - point[2]) / direction[2]
        return complex(point[0], point[1])

    def _payload(self, link: str | None, place: str) -> tuple[float, Any]:
        """Return the described load's mass, and one kilogram of the same shape."""
        if link is None:
            return 0.0, pinocchio.Inertia(1.0, self._tool.translation, np.zeros((3, 3)))
        frames = self._model.frames
        frame = frames[self._model.getFrameId(link, pinocchio.FrameType.BODY)]
        # Pinocchio keeps a fixed link's own inertia on the frame of its fixed joint.
        mount = frame.parentFrame
        load = (self._view * self._data.oMf[mount]).act(frames[mount].inertia)
        if frame.parentJoint != frames[self._full.tool].parentJoint or load.mass <= 0:
            raise InputError(
                place, f"the payload link '{link}' must be fixed to the tool, with mass"
            )
        return load.mass, pinocchio.Inertia(1.0, load.lever, load.inertia / load.mass)


def planar(local: Any) -> Array:
    """Return the terms of a `Body` for a spatial inertia in that body's frame."""
    x, y, _ = local.lever
    about_axis = local.inertia[2, 2] + local.mass * (x**2 + y**2)
    return np.array([local.mass, local.mass * x, local.mass * y, about_axis])
