"""A SCARA as plain numbers: joints, geometry and inertial parameters."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from scara_control.model import generated_dynamics
from scara_control.model.kinematics import ELBOW, SLIDE, Geometry, Vector

GRAVITY = 9.81


class Body(NamedTuple):
    """A body seen from above, in its link's axes and about its joint. Bodies add term by term."""

    mass: float
    moment_x: float
    moment_y: float
    inertia: float


@dataclass(frozen=True)
class Drive:
    """A motor whose massless rotor rides on the link before its joint and turns about its axis."""

    gear_ratio: float = 1.0
    rotor_inertia: float = 0.0
    motor_friction: float = 0.0


@dataclass(frozen=True)
class Joint:
    name: str
    prismatic: bool
    # The joint's place in the chain, counted from 0 at the base.
    depth: int
    lower: float
    upper: float
    speed_limit: float
    effort_limit: float
    damping: float
    drive: Drive

    @property
    def unit(self) -> str:
        return "m" if self.prismatic else "rad"

    @property
    def effort_unit(self) -> str:
        return "N" if self.prismatic else "N m"


@dataclass(frozen=True)
class Robot:
    """Everything that the closed form needs. ``joints`` are shoulder, elbow, slide and wrist."""

    name: str
    urdf: str
    root_frame: str
    joints: tuple[Joint, ...]
    geometry: Geometry
    # Upper arm, forearm and hand, and what the slide lifts, all without the payload.
    bodies: tuple[Body, ...]
    lifted_mass: float
    # The load that the description carries, and what one kilogram of it adds to the hand.
    payload: float
    payload_per_kilogram: Body

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def chain_order(self) -> list[int]:
        """The roles from base to tool, which is the order of the joints in files."""
        return sorted(range(4), key=lambda role: self.joints[role].depth)

    @property
    def home(self) -> Vector:
        """A pose in the middle of the ranges, but with the elbow as near square as it can be."""
        q = [(j.lower + j.upper) / 2 if math.isfinite(j.lower) else 0.0 for j in self.joints]
        elbow, g = self.joints[ELBOW], self.geometry
        squares = (g.elbow_sign * (odd * math.pi / 2 - g.elbow_offset) for odd in (-1, 1, -3, 3))
        q[ELBOW] = max(
            (min(max(angle, elbow.lower), elbow.upper) for angle in squares),
            key=lambda angle: abs(math.sin(g.elbow_offset + g.elbow_sign * angle)),
        )
        return tuple(q)

    def dynamics(self, payload: float | None = None) -> Vector:
        """Return the constants ``k`` of `generated_dynamics` for a load of ``payload`` kg."""
        load = self.payload if payload is None else payload
        upper_arm, forearm, hand = self.bodies
        extra = self.payload_per_kilogram
        hand = Body(*(own + load * unit for own, unit in zip(hand, extra, strict=True)))
        values = self.geometry._asdict()
        values.update(lifted_mass=self.lifted_mass + load, gravity=GRAVITY)
        for name, body in (("upper_arm", upper_arm), ("forearm", forearm), ("hand", hand)):
            values.update({f"{name}_{term}": value for term, value in body._asdict().items()})
        for role, joint in enumerate(self.joints):
            drive = joint.drive
            values[f"friction{role}"] = joint.damping + drive.motor_friction * drive.gear_ratio**2
            values[f"rotor{role}_inertia"] = drive.rotor_inertia
            values.update({f"rotor{role}_spin{j}": self._spin(role, j) for j in range(4)})
        return generated_dynamics.constants(
            tuple(float(values[name]) for name in generated_dynamics.PARAMETERS)
        )

    def _spin(self, rotor: int, role: int) -> float:
        """Return how fast a rotor turns about the vertical, per unit rate of one joint."""
        g = self.geometry
        sign = (g.shoulder_sign, g.elbow_sign, g.slide_sign, g.wrist_sign)[role]
        if role == rotor:
            return sign * self.joints[rotor].drive.gear_ratio
        carries = role != SLIDE and self.joints[role].depth < self.joints[rotor].depth
        return sign if carries else 0.0
