"""One tick of a simulated arm with springs, as plain functions from state to state.

``q`` and ``v`` are the motors', in their joints' units, and are what the encoders see.
"""

import math
from collections.abc import MutableSequence
from typing import NamedTuple

from lagrange_dynamics.stops import apply_friction, apply_stops
from scara_control.model import generated_dynamics
from scara_control.model.elasticity import IMMOVABLE
from scara_control.model.generated_elastic import inverse_dynamics, mass_matrix, step
from scara_control.model.kinematics import REST, Geometry, Vector
from scara_control.model.vectors import add, advance, minus
from scara_control.simulation import arm as rigid
from scara_control.simulation.hardware import Drives, Encoders

_NO_LOWER_STOPS = (-math.inf, -math.inf, -math.inf, -math.inf)
_NO_UPPER_STOPS = (math.inf, math.inf, math.inf, math.inf)


class ElasticArm(NamedTuple):
    rigid: rigid.Arm
    geometry: Geometry
    encoders: Encoders
    drives: Drives
    sag: Vector
    # The constants and the steps in a tick: with free motors, and with motors that are held.
    k: Vector
    substeps: int
    held_k: Vector
    held_substeps: int


class ElasticState(NamedTuple):
    q: Vector
    v: Vector
    motor: Vector
    friction: Vector
    commands: int
    braked_ticks: int
    deflection: Vector
    deflection_rate: Vector


def at_rest(arm: ElasticArm, q: Vector) -> ElasticState:
    return ElasticState(q, REST, REST, REST, 0, 0, arm.sag, REST)


def links(state: ElasticState) -> tuple[Vector, Vector]:
    return add(state.q, state.deflection), add(state.v, state.deflection_rate)


def move(
    arm: ElasticArm, state: ElasticState, bus: MutableSequence[float], command: Vector
) -> tuple[ElasticState, Vector]:
    """Return the state a tick later, and the effort that the motors applied on the way.

    Friction and the end stops act on the motors.
    """
    body, count, friction = arm.rigid, state.commands, state.friction
    applied, motor = rigid.motor_efforts(body, bus, count, state.motor, command)
    push = rigid.add_push(body, count, links(state)[0], REST)
    effort, dry = add(applied, push), body.coulomb_friction
    x, v = _join(state.q, state.deflection), _join(state.v, state.deflection_rate)
    h = body.h * body.substeps / arm.substeps
    for _ in range(arm.substeps):
        x, v = step(x, v, _join(add(effort, friction), push), h, arm.k, 0.0)
        if rigid.diverged(v):
            break
        if dry[0] + dry[1] + dry[2] + dry[3] > 0 and not rigid.all_slide(v, friction, dry):
            mass = mass_matrix(x, arm.k, 0.0)
            x, v, both = apply_friction(x, v, mass, _join(friction, REST), _join(dry, REST), h)
            friction = _motors(both)
    if not (rigid.between(x, body.lower_stops, body.upper_stops) or rigid.diverged(v)):
        lower, upper = (
            _join(body.lower_stops, _NO_LOWER_STOPS),
            _join(body.upper_stops, _NO_UPPER_STOPS),
        )
        x, v = apply_stops(x, v, mass_matrix(x, arm.k, 0.0), lower, upper)
    after = ElasticState(
        _motors(x), _motors(v), motor, friction, count + 1, 0, _springs(x), _springs(v)
    )
    return after, applied


def move_stiffly(
    arm: ElasticArm, state: ElasticState, bus: MutableSequence[float], command: Vector
) -> tuple[ElasticState, Vector]:
    """As `move`, for the drives of a position servo, which let no ringing turn their motors.

    The motors move as the rigid arm's would. The effort includes what it took to keep them so.
    """
    body = arm.rigid
    motors, applied = rigid.move(body, _as_rigid(state), bus, command)
    if rigid.diverged(motors.v):
        return _with_springs(motors, state.deflection, state.deflection_rate), applied
    after, period = _follow(arm, state, motors), body.h * body.substeps
    x, v = _join(state.q, state.deflection), _join(state.v, state.deflection_rate)
    a = advance(REST, minus(after.v, state.v), 1 / period)
    bending = advance(REST, minus(after.deflection_rate, state.deflection_rate), 1 / period)
    needed = _motors(inverse_dynamics(x, v, _join(a, bending), arm.k, 0.0))
    extra = minus(needed, generated_dynamics.inverse_dynamics(state.q, state.v, a, body.k, 0.0))
    return after, add(applied, extra)


def brake(arm: ElasticArm, state: ElasticState) -> ElasticState:
    """The brakes are on the motors, so the links ring on."""
    return _follow(arm, state, rigid.brake(arm.rigid, _as_rigid(state)))


def _follow(arm: ElasticArm, state: ElasticState, motors: rigid.ArmState) -> ElasticState:
    """Return the state a tick later, by which time the motors have got to ``motors``."""
    period = arm.rigid.h * arm.rigid.substeps
    push = rigid.add_push(arm.rigid, state.commands, links(state)[0], REST)
    effort = _join(advance(REST, minus(motors.v, state.v), IMMOVABLE / period), push)
    x, v = _join(state.q, state.deflection), _join(state.v, state.deflection_rate)
    for _ in range(arm.held_substeps):
        x, v = step(x, v, effort, period / arm.held_substeps, arm.held_k, 0.0)
    return _with_springs(motors, _springs(x), _springs(v))


def _as_rigid(s: ElasticState) -> rigid.ArmState:
    return rigid.ArmState(s.q, s.v, s.motor, s.friction, s.commands, s.braked_ticks)


def _with_springs(s: rigid.ArmState, deflection: Vector, rate: Vector) -> ElasticState:
    return ElasticState(s.q, s.v, s.motor, s.friction, s.commands, s.braked_ticks, deflection, rate)


def _join(a: Vector, b: Vector) -> Vector:
    return (a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3])


def _motors(x: Vector) -> Vector:
    return (x[0], x[1], x[2], x[3])


def _springs(x: Vector) -> Vector:
    return (x[4], x[5], x[6], x[7])
