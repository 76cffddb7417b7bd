"""One tick of the simulated arm, as plain functions from state to state."""

from collections.abc import MutableSequence
from typing import NamedTuple

from lagrange_dynamics.plant import RUNAWAY_SPEED
from lagrange_dynamics.stops import apply_friction, apply_stops
from scara_control.model.generated_dynamics import mass_matrix, step
from scara_control.model.kinematics import REST, Geometry, Vector, link_vectors
from scara_control.model.vectors import add, advance, saturate
from scara_control.simulation.hardware import Drives, Encoders, drive


class Push(NamedTuple):
    """A force on the tool. The times are counts of commands."""

    # In the order of `plane_order`, and then 1 if there is a wrist to feel it, else 0.
    force: Vector
    start: int
    duration: int
    interval: int


class Arm(NamedTuple):
    """The truth about the arm, which no controller sees."""

    k: Vector
    geometry: Geometry
    # The length of each of a tick's ``substeps``.
    h: float
    substeps: int
    brake_ticks: int
    effort_limits: Vector
    lower_stops: Vector
    upper_stops: Vector
    coulomb_friction: Vector
    encoders: Encoders
    drives: Drives
    push: Push


class ArmState(NamedTuple):
    q: Vector
    v: Vector
    # The motors' efforts and the dry friction at the end of the last tick.
    motor: Vector
    friction: Vector
    commands: int
    braked_ticks: int


def at_rest(q: Vector) -> ArmState:
    return ArmState(q, REST, REST, REST, 0, 0)


def links(state: ArmState) -> tuple[Vector, Vector]:
    return state.q, state.v


def move(
    arm: Arm, state: ArmState, bus: MutableSequence[float], command: Vector
) -> tuple[ArmState, Vector]:
    """Return the state a tick later, and the effort that the motors applied on the way."""
    q, v, motor, friction, count, _ = state
    applied, motor = motor_efforts(arm, bus, count, motor, command)
    effort, dry = add_push(arm, count, q, applied), arm.coulomb_friction
    for _ in range(arm.substeps):
        q, v = step(q, v, add(effort, friction), arm.h, arm.k, 0.0)
        if diverged(v):
            break
        if dry[0] + dry[1] + dry[2] + dry[3] > 0 and not all_slide(v, friction, dry):
            q, v, friction = apply_friction(q, v, mass_matrix(q, arm.k, 0.0), friction, dry, arm.h)
    if not (between(q, arm.lower_stops, arm.upper_stops) or diverged(v)):
        q, v = apply_stops(q, v, mass_matrix(q, arm.k, 0.0), arm.lower_stops, arm.upper_stops)
    return ArmState(q, v, motor, friction, count + 1, 0), applied


def brake(arm: Arm, state: ArmState) -> ArmState:
    """Return the state a tick later, under brakes that stop all joints evenly and together."""
    v = advance(REST, state.v, 1 - 1 / max(arm.brake_ticks - state.braked_ticks, 1))
    q = advance(state.q, add(state.v, v), arm.h * arm.substeps / 2)
    if not between(q, arm.lower_stops, arm.upper_stops):
        q, v = apply_stops(q, v, mass_matrix(q, arm.k, 0.0), arm.lower_stops, arm.upper_stops)
    return ArmState(q, v, state.motor, state.friction, state.commands, state.braked_ticks + 1)


def motor_efforts(
    arm: Arm, bus: MutableSequence[float], count: int, motor: Vector, command: Vector
) -> tuple[Vector, Vector]:
    """Send a command. Return the motors' mean effort over the tick, and that at its end."""
    applied = saturate(command, arm.effort_limits)
    if not arm.drives.exact:
        applied, motor = drive(arm.drives, bus, count, motor, applied)
    return applied, motor


def add_push(arm: Arm, count: int, q: Vector, effort: Vector) -> Vector:
    push = arm.push
    if count >= push.start and (count - push.start) % push.interval < push.duration:
        effort = add(effort, _joint_efforts(arm.geometry, q, push.force))
    return effort


def diverged(v: Vector) -> bool:
    return not abs(v[0]) + abs(v[1]) + abs(v[2]) + abs(v[3]) < RUNAWAY_SPEED


def _joint_efforts(g: Geometry, q: Vector, force: Vector) -> Vector:
    """Return ``J' force``."""
    ux, uy, fx, fy, hx, hy, _ = link_vectors(g, q)
    wrist = hx * force[1] - hy * force[0]
    elbow = wrist + fx * force[1] - fy * force[0]
    shoulder = elbow + ux * force[1] - uy * force[0]
    return (
        g.shoulder_sign * shoulder,
        g.elbow_sign * elbow,
        g.slide_sign * force[2],
        g.wrist_sign * wrist * force[3],
    )


def all_slide(v: Vector, friction: Vector, limits: Vector) -> bool:
    """Return whether each joint's friction is at its limit and still opposes the motion."""
    return (
        friction[0] == (-limits[0] if v[0] > 0 else limits[0])
        and friction[1] == (-limits[1] if v[1] > 0 else limits[1])
        and friction[2] == (-limits[2] if v[2] > 0 else limits[2])
        and friction[3] == (-limits[3] if v[3] > 0 else limits[3])
    )


def between(q: Vector, lower: Vector, upper: Vector) -> bool:
    return (
        lower[0] <= q[0] <= upper[0]
        and lower[1] <= q[1] <= upper[1]
        and lower[2] <= q[2] <= upper[2]
        and lower[3] <= q[3] <= upper[3]
    )
