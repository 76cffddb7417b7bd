"""The combinations of masses and friction that efforts depend on, and in which they are linear.

    τ = Y(q, v, a) β = B₀ a + Σ moment · y(q, v, a) + lifted mass · g + F v + f sign(v)

B₀ is the constant part of the mass matrix, and F the viscous friction. Both are symmetric, and
full, so that β can stand for any gears and belts. All that varies with the pose comes from the
first moments of the forearm and the hand. Arrays have a column for each real joint, in role order.
"""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import SLIDE, Array
from scara_control.model.robot import Body, Drive, Robot

_NOTHING = Body(0.0, 0.0, 0.0, 0.0)
_REFERENCE_STATES = 200
# A brisk motion reaches its speed in this many seconds.
_REFERENCE_RAMP = 0.25


class Parameter(NamedTuple):
    name: str
    unit: str


class BaseParameters:
    """β of one arm's geometry. Nothing here depends on the masses that its description gives."""

    def __init__(self, robot: Robot) -> None:
        self.size = len(robot.role_names)
        self.pairs = np.triu_indices(self.size)
        joints = tuple(
            dataclasses.replace(joint, damping=0.0, coulomb_friction=0.0, drive=Drive())
            for joint in robot.joints
        )
        self._blank = dataclasses.replace(robot, joints=joints)
        self._moments = [(body, axis) for body in range(1, self.size - 1) for axis in "xy"]
        self.parameters = list(self._describe())
        count = len(self.pairs[0])
        self.inertia = slice(0, count)
        self.damping = slice(-count - self.size, -self.size)
        self.coulomb = slice(-self.size, None)

        rng = np.random.default_rng(0)
        q, v, a = rng.uniform(-1, 1, (3, _REFERENCE_STATES, self.size))
        speeds = np.array([joint.working_speed for joint in joints[: self.size]])
        self._states = (np.pi * q, v * speeds, a * speeds / _REFERENCE_RAMP)
        self.reference = np.stack(list(self.columns(*self._states, np.sign(v))), axis=-1)
        """Y in seeded states of brisk motion, by state, joint and parameter."""

    def columns(self, q: Array, v: Array, a: Array, direction: Array) -> Iterator[Array]:
        """Yield the efforts that one unit of each parameter takes. ``direction`` is sign(v)."""
        yield from self._symmetric(a)
        for body, axis in self._moments:
            unit = _NOTHING._replace(**{f"moment_{axis}": 1.0})
            yield self._efforts(self.only(body, unit), 0.0, q, v, a)
        weight = np.zeros(q.shape)
        weight[:, SLIDE] = self._blank.gravity * self._blank.geometry.slide_sign
        yield weight
        yield from self._symmetric(v)
        for unit_effort in np.eye(self.size):
            yield direction * unit_effort

    def of(self, robot: Robot, payload: float) -> Array:
        """Return β of a ``robot`` with this geometry, as the one that gives the same efforts."""
        coulomb = [joint.coulomb_friction for joint in robot.joints[: self.size]]
        wanted = self._efforts(robot, payload, *self._states) + coulomb * np.sign(self._states[1])
        regressor = self.reference.reshape(wanted.size, -1)
        return np.asarray(np.linalg.lstsq(regressor, wanted.ravel(), rcond=None)[0])

    def only(self, index: int | None = None, body: Body = _NOTHING, lifted: float = 0.0) -> Robot:
        """Return an arm that has no mass and no friction but these."""
        bodies = tuple(body if place == index else _NOTHING for place in range(3))
        masses = dataclasses.replace(self._blank.masses, bodies=bodies, lifted=lifted)
        return dataclasses.replace(self._blank, masses=masses)

    def _efforts(self, robot: Robot, payload: float, *state: Array) -> Array:
        q, v, a = (np.pad(values, ((0, 0), (0, 4 - self.size))) for values in state)
        return efforts(robot.constants(payload), q, v, a)[:, : self.size]

    def _symmetric(self, rates: Array) -> Iterator[Array]:
        for first, second in zip(*self.pairs, strict=True):
            column = np.zeros(rates.shape)
            column[:, first], column[:, second] = rates[:, second], rates[:, first]
            yield column

    def _describe(self) -> Iterator[Parameter]:
        joints = self._blank.joints[: self.size]
        pairs = [
            (
                ".".join(dict.fromkeys((joints[first].name, joints[second].name))),
                joints[first].prismatic + joints[second].prismatic,
            )
            for first, second in zip(*self.pairs, strict=True)
        ]
        for names, slides in pairs:
            yield Parameter(f"inertia.{names}", ("kg m²", "kg m", "kg")[slides])
        for body, axis in self._moments:
            yield Parameter(f"moment_{axis}.{('forearm', 'hand')[body - 1]}", "kg m")
        yield Parameter("lifted_mass", "kg")
        for names, slides in pairs:
            yield Parameter(f"damping.{names}", ("N m s", "N s", "N s/m")[slides])
        for joint in joints:
            yield Parameter(f"coulomb_friction.{joint.name}", joint.effort_unit)
