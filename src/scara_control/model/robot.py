"""A SCARA as plain numbers: joints, geometry and inertial parameters."""

from __future__ import annotations

import cmath
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.errors import InputError, RefusedError
from scara_control.model import generated_dynamics, kinematics
from scara_control.model.kinematics import ELBOW, ELBOW_SIDES, WRIST, Array, Geometry, Vector
from scara_control.model.load import Load
from scara_control.model.shapes import LinkShapes

GRAVITY = 9.81
DEFAULT_SLIDE_SPEED, DEFAULT_TURN_SPEED = 0.25, 1.0
_ROUNDING = 1e-6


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
    # Of the spring between the motor and the link, at the joint. A rigid joint's is infinite.
    stiffness: float = math.inf
    stiffness_damping: float = 0.0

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

    def allows(self, position: float) -> bool:
        return self.lower - _ROUNDING <= position <= self.upper + _ROUNDING

    def turned_into_range(self, position: float) -> float:
        """Return ``position``, moved by the fewest whole turns that bring it into range, if any."""
        if self.prismatic or self.allows(position):
            return position
        if position < self.lower:
            turned = self.lower + (position - self.lower) % math.tau
        else:
            turned = self.upper - (self.upper - position) % math.tau
        return turned if self.allows(turned) else position


NO_WRIST = Joint("", False, 3, -math.inf, math.inf, math.inf, math.inf, 0.0, Drive())
"""Stands in for the wrist of a three-axis arm. It stays at 0, and is in no file or message."""


class Resonance(NamedTuple):
    """``frequency`` is that at which the arm is seen to ring, in Hz."""

    frequency: float
    damping_ratio: float


class RobotSource(NamedTuple):
    """What a robot was loaded from, so that another process can load the same."""

    robot: str | None = None
    tool: str | None = None
    xacro_args: str | None = None
    robot_description: str | None = None


@dataclass(frozen=True)
class Robot:
    """A SCARA, with its kinematics and dynamics. Units are SI.

    ``joints`` and the package's own vectors are in role order: shoulder, elbow, slide and wrist.
    The methods from `forward_kinematics` to `inverse_dynamics` take and give the order of
    `joint_names`. Each takes one state, or an array with a state in each row.
    """

    name: str
    # For viewers: plain URDF 1.0 in which only our joints move, and whose meshes can be found.
    urdf: str = field(repr=False)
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
    # The force on the tool that must stop the arm, in N, or 0.
    contact_force: float = 0.0
    # The tool's point, in the frame of `tool_link`.
    tool_point: Vector = (0.0, 0.0, 0.0)
    # The geometry's vertical axis, in the axes of `tool_link`.
    vertical_in_tool: Vector = (0.0, 0.0, 1.0)
    links: tuple[LinkShapes, ...] = field(default=(), repr=False)
    resonances: tuple[Resonance, ...] = ()
    # How its motions are shaped against ringing: a frequency in Hz, "model", or "off".
    shaping: float | str = "off"
    source: RobotSource = field(default=RobotSource(), compare=False, repr=False)

    def forward_kinematics(self, q: ArrayLike) -> Array:
        """Return the tool's x, y, z and yaw in the root frame."""
        return self._for_each(lambda q: kinematics.forward_kinematics(self.geometry, q), q=q)

    def inverse_kinematics(self, pose: ArrayLike, elbow: str | None = None) -> Array:
        """Return the joint positions that put the tool at x, y, z and yaw.

        ``elbow`` is "right" or "left"; by default it is the first of them that the ranges allow.
        A pose that the arm cannot take raises `RefusedError`. Three axes ignore the yaw.
        """
        if elbow is not None and elbow not in ELBOW_SIDES:
            raise InputError("elbow", f"must be 'right' or 'left', but is {elbow!r}")
        poses = _rows("pose", pose, ("x", "y", "z", "yaw"))
        q = [self._solve(tuple(row), elbow) for row in poses.reshape(-1, 4).tolist()]
        return np.reshape(q, poses.shape)[..., self.chain_order]

    def jacobian(self, q: ArrayLike) -> Array:
        """Return J, which takes joint rates to the rates of x, y, z and yaw."""
        matrix = self._for_each(lambda q: kinematics.jacobian(self.geometry, q), q=q)
        return matrix[..., self.chain_order]

    def mass_matrix(self, q: ArrayLike) -> Array:
        """Return M(q), with the rotors and the default load."""
        k, order = self._default_dynamics, self.chain_order
        matrix = self._for_each(lambda q: generated_dynamics.mass_matrix(q, k), q=q)
        return matrix[..., order, :][..., order]

    def inverse_dynamics(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """Return M(q) a + c(q, v) + G + F v, with the default load and without dry friction."""
        k, function = self._default_dynamics, generated_dynamics.inverse_dynamics
        efforts = self._for_each(lambda q, v, a: function(q, v, a, k), q=q, v=v, a=a)
        return efforts[..., self.chain_order]

    def carrying(self, payload: float) -> Robot:
        """Return this robot with a default load of ``payload`` kg."""
        return replace(self, masses=replace(self.masses, payload=payload))

    @cached_property
    def _default_dynamics(self) -> Vector:
        return self.dynamics()

    def _for_each(self, function: Callable[..., ArrayLike], **states: ArrayLike) -> Array:
        """Call ``function`` on each row of ``states``, put into role order."""
        arrays = [_rows(name, values, self.joint_names) for name, values in states.items()]
        if len({array.shape for array in arrays}) > 1:
            raise InputError(", ".join(states), "must have the same number of rows")
        rows = arrays[0].shape[:-1]
        by_role = np.zeros((math.prod(rows), len(arrays), 4))
        for index, array in enumerate(arrays):
            by_role[:, index, self.chain_order] = array
        results = np.array([function(*map(tuple, row)) for row in by_role.tolist()], float)
        return results.reshape(rows + results.shape[1:])

    def _solve(self, pose: Vector, elbow: str | None) -> Vector:
        causes = []
        for side in (elbow,) if elbow else ELBOW_SIDES:
            found = kinematics.inverse_kinematics(
                self.geometry, pose, ELBOW_SIDES[side], self.has_wrist
            )
            if found is None:
                raise RefusedError(f"the pose {pose} is out of the reach of {self.name}")
            q = tuple(map(Joint.turned_into_range, self.joints, found))
            outside = [(j, x) for j, x in zip(self.joints, q, strict=True) if not j.allows(x)]
            if not outside:
                return q
            joint, value = outside[0]
            causes.append(
                f"with the {side} elbow, {joint.name} would be at {value:.4g} {joint.unit}, "
                f"outside {joint.lower:.4g} to {joint.upper:.4g}"
            )
        raise RefusedError(f"{self.name} cannot take the pose {pose}: {'; '.join(causes)}")

    @property
    def has_wrist(self) -> bool:
        return bool(self.joints[WRIST].name)

    @property
    def elastic_roles(self) -> list[int]:
        """The joints that have a spring between motor and link."""
        return [role for role, joint in enumerate(self.joints) if joint.stiffness < math.inf]

    @property
    def joint_names(self) -> list[str]:
        """The joints from base to tool. This is their order in files and in the methods below."""
        return [self.joints[role].name for role in self.chain_order]

    @property
    def role_names(self) -> list[str]:
        """The three or four real joints, in role order."""
        return [joint.name for joint in self.joints if joint.name]

    @cached_property
    def chain_order(self) -> list[int]:
        """The real joints' roles from base to tool, which is their order in files."""
        return sorted(range(len(self.role_names)), key=lambda role: self.joints[role].depth)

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
        values = self.parameters(payload)
        return generated_dynamics.constants(
            tuple(float(values[name]) for name in generated_dynamics.PARAMETERS)
        )

    def parameters(self, payload: Load | float) -> dict[str, float]:
        """Return the parameters of the rigid arm's Lagrangian, by name."""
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
        return values


def _rows(name: str, values: ArrayLike, columns: Sequence[str]) -> Array:
    array = np.asarray(values, float)
    if array.ndim not in (1, 2) or array.shape[-1] != len(columns) or not array.size:
        cause = f"needs the {len(columns)} values {', '.join(columns)}, or rows of them"
        raise InputError(name, f"{cause}, but has the shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(name, "has a value that is not finite")
    return array
