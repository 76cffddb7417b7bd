"""A SCARA as plain numbers: joints, geometry and inertial parameters."""

from __future__ import annotations

import cmath
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from experiment_io.errors import RefusedError
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import ELBOW, WRIST, Geometry, Vector
from scara_control.model.load import Load

GRAVITY = 9.81
DEFAULT_SLIDE_SPEED, DEFAULT_TURN_SPEED = 0.25, 1.0


class Body(NamedTuple):
    """A body seen from above, in its link's axes and about its joint. Bodies add term by term."""

    mass: float
    moment_x: float
    moment_y: float
    inertia: float


@dataclass(frozen=True)
class Masses:
    # Upper arm, forearm and hand, and what the slide lifts, all without the payload.
    bodies: tuple[Body, ...]
    lifted: float
    # The load that the description carries, and what one kilogram of it adds to each body.
    payload: float
    per_kilogram: tuple[Body, ...]


@dataclass(frozen=True)
class Drive:
    """A motor with a massless rotor, which turns about the axis of its joint."""

    # The motor's angle per unit of each joint. A belt or a ball-screw spline involves several.
    ratios: Mapping[str, float] = field(default_factory=dict)
    # The joints between the base and the link that the motor rides on.
    carriers: frozenset[str] = frozenset()
    rotor_inertia: float = 0.0
    motor_friction: float = 0.0


@dataclass(frozen=True)
class Joint:
    """A limit that is not known is infinite."""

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
    acceleration_limit: float = math.inf
    kp: float | None = None
    kd: float | None = None
    # The effort that resists any motion of the joint, however slow.
    coulomb_friction: float = 0.0
    jerk_limit: float = math.inf
    # The effort that the drive can give without end, as an RMS over a cycle.
    rated_effort: float = math.inf
    # Whether the URDF says that it turns without end. Its driver may then report it within ±π.
    continuous: bool = False

    @property
    def missing_limits(self) -> list[str]:
        """The robot YAML's keys that must be set before a real joint can be moved safely."""
        has_range = self.continuous or math.isfinite(self.lower)
        return ["lower", "upper"] * (not has_range) + ["velocity"] * math.isinf(self.speed_limit)

    @property
    def unit(self) -> str:
        return "m" if self.prismatic else "rad"

    @property
    def effort_unit(self) -> str:
        return "N" if self.prismatic else "N m"

    @property
    def middle(self) -> float:
        return (self.lower + self.upper) / 2 if math.isfinite(self.lower) else 0.0

    @property
    def working_speed(self) -> float:
        """The speed limit, or a modest speed where none is known."""
        default = DEFAULT_SLIDE_SPEED if self.prismatic else DEFAULT_TURN_SPEED
        return self.speed_limit if math.isfinite(self.speed_limit) else default


NO_WRIST = Joint("", False, 3, -math.inf, math.inf, math.inf, math.inf, 0.0, Drive())
"""Stands in for the wrist of a three-axis arm. It stays at 0, and is in no file or message."""


@dataclass(frozen=True)
class Robot:
    """Everything that the closed form needs. ``joints`` are shoulder, elbow, slide and wrist."""

    name: str
    urdf: str
    root_frame: str
    tool_link: str
    joints: tuple[Joint, ...]
    geometry: Geometry
    masses: Masses
    # Negative where the geometry's vertical axis points down.
    gravity: float
    # Each default that was taken, and each doubt about the description.
    notes: tuple[str, ...] = ()
    # What rules out computing efforts. With any of these the robot has kinematics alone.
    problems: tuple[str, ...] = ()

    @property
    def has_wrist(self) -> bool:
        return bool(self.joints[WRIST].name)

    @property
    def joint_names(self) -> list[str]:
        """The three or four real joints, in role order."""
        return [joint.name for joint in self.joints if joint.name]

    @property
    def chain_order(self) -> list[int]:
        """The real joints' roles from base to tool, which is their order in files."""
        return sorted(range(len(self.joint_names)), key=lambda role: self.joints[role].depth)

    @property
    def identity(self) -> str:
        """The name, the tool and a checksum of the geometry, to tell whether two robots agree."""
        numbers = repr([round(value, 9) + 0.0 for value in self.geometry]).encode()
        return f"{self.name} with the tool {self.tool_link} ({zlib.crc32(numbers):08x})"

    @property
    def remarks(self) -> list[str]:
        """All that a user must be told about the description."""
        return [*self.notes, *(f"no efforts are computed: {problem}" for problem in self.problems)]

    @property
    def home(self) -> Vector:
        """A pose in the middle of the ranges, but with the elbow as near square as it can be."""
        q = [joint.middle for joint in self.joints]
        elbow, g = self.joints[ELBOW], self.geometry
        squares = (g.elbow_sign * (odd * math.pi / 2 - g.elbow_offset) for odd in (-1, 1, -3, 3))
        q[ELBOW] = max(
            (min(max(angle, elbow.lower), elbow.upper) for angle in squares),
            key=lambda angle: abs(math.sin(g.elbow_offset + g.elbow_sign * angle)),
        )
        # On its limit, the elbow would refuse every move in one direction.
        clear = min(0.3, (elbow.upper - elbow.lower) / 4)
        q[ELBOW] = min(max(q[ELBOW], elbow.lower + clear), elbow.upper - clear)
        return tuple(q)

    def require_limits(self) -> None:
        """Refuse a robot with a joint that has no usable range or speed limit, as a driver must."""
        missing = [
            f"{joint.name} needs {' and '.join(map(repr, joint.missing_limits))}"
            for joint in self.joints
            if joint.name and joint.missing_limits
        ]
        if missing:
            raise RefusedError(
                f"{self.name} lacks limits, so it is not moved on a driver: {'; '.join(missing)}. "
                "Give them under 'joints' in a robot YAML; "
                "`scara robot FILE --starter robot.yaml` writes one to fill in"
            )

    def dynamics(self, payload: Load | float | None = None) -> Vector:
        """Return the `constants`, by default for the described load. Refuse if they are unsound."""
        if self.problems:
            raise RefusedError(
                f"{self.name} has no usable dynamics, so it can be planned for but not simulated: "
                f"{'. '.join(self.problems)}. `scara robot FILE --starter robot.yaml` "
                "writes a robot YAML to fill in"
            )
        return self.constants(self.masses.payload if payload is None else payload)

    def known_dynamics(self, payload: Load | float) -> Vector | None:
        """Return the `dynamics`, or None for a robot that has kinematics alone."""
        return None if self.problems else self.constants(payload)

    def load_bodies(self, load: Load) -> tuple[Body, ...]:
        """Return what ``load`` adds to the upper arm, the forearm and the hand."""
        if load.centre is None:
            bodies = [Body(*(load.mass * x for x in unit)) for unit in self.masses.per_kilogram]
            carrier = 2 if self.has_wrist else 1
            bodies[carrier] = bodies[carrier]._replace(
                inertia=bodies[carrier].inertia + load.inertia
            )
            return tuple(bodies)
        g, nothing = self.geometry, Body(0.0, 0.0, 0.0, 0.0)
        at = complex(g.tool_x, g.tool_y) + complex(*load.centre)
        if not self.has_wrist:
            at = g.forearm_length + at * cmath.rect(1, g.wrist_offset)
        moment = load.mass * at
        body = Body(load.mass, moment.real, moment.imag, load.inertia + load.mass * abs(at) ** 2)
        return (nothing, nothing, body) if self.has_wrist else (nothing, body, nothing)

    def motor_rates(self, role: int, drive: Drive) -> list[tuple[float, float]]:
        """Return, per unit of each joint, how far a motor turns in its housing and in the world."""
        g = self.geometry
        signs = (g.shoulder_sign, g.elbow_sign, g.slide_sign, g.wrist_sign)
        rates = []
        for sign, other in zip(signs, self.joints, strict=True):
            ratio = drive.ratios.get(other.name, 0.0)
            carried = other.name in drive.carriers and not other.prismatic
            rates.append((ratio, signs[role] * ratio + sign * carried))
        return rates

    def constants(self, payload: Load | float) -> Vector:
        """Return ``k`` of `generated_dynamics` for a load, or for its mass in kg."""
        g, masses = self.geometry, self.masses
        load = payload if isinstance(payload, Load) else Load(payload)
        values = g._asdict() | {"lifted_mass": masses.lifted + load.mass, "gravity": self.gravity}
        for name, bare, extra in zip(
            ("upper_arm", "forearm", "hand"), masses.bodies, self.load_bodies(load), strict=True
        ):
            for term, own, added in zip(Body._fields, bare, extra, strict=True):
                values[f"{name}_{term}"] = own + added
        for role, joint in enumerate(self.joints):
            # For a missing wrist, a flywheel that nothing else feels keeps the mass matrix regular.
            drive = joint.drive if joint.name else Drive({"": 1.0}, rotor_inertia=1.0)
            values[f"damping{role}"] = joint.damping
            values[f"motor{role}_inertia"] = drive.rotor_inertia
            values[f"motor{role}_friction"] = drive.motor_friction
            for column, (ratio, spin) in enumerate(self.motor_rates(role, drive)):
                values[f"motor{role}_ratio{column}"] = ratio
                values[f"motor{role}_spin{column}"] = spin
        return generated_dynamics.constants(
            tuple(float(values[name]) for name in generated_dynamics.PARAMETERS)
        )
