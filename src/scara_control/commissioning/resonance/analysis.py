"""From a log to the arm's resonances and, where its masses are known, to its springs."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError, MissingDataError, RefusedError
from scara_control.commissioning.resonance.modes import Mode, find_modes
from scara_control.commissioning.resonance.ring_downs import RingDown, find_ring_downs
from scara_control.commissioning.resonance.springs import ROLES, fit_springs
from scara_control.commissioning.signals import (
    ACCELERATION,
    EFFORT,
    POSITION,
    Log,
    Signal,
    check_rate,
    read_signal,
)
from scara_control.model.kinematics import Array, Vector, padded
from scara_control.model.robot import Robot

SIGNALS = (ACCELERATION, EFFORT, POSITION)

_LOWEST_RATE = 50.0
# In rad: the arm is in one pose while its joints stay this near.
_SAME_POSE = 0.03


@dataclass(frozen=True)
class Analysis:
    signal: Signal
    ring_downs: list[RingDown]
    # What the modes leave unexplained of each.
    residuals: list[RingDown]
    # One or two, from the lowest frequency up.
    modes: list[Mode]
    pose: Vector
    # Of shoulder and elbow: the stiffnesses and the dampings, or else why they were not found.
    springs: tuple[Array, Array] | None
    lack: str


def analyse(
    log: Log, robot: Robot, payload: float, kind: str | None, topic: str | None, pose: Vector | None
) -> Analysis:
    """Without a ``kind`` it is the first that the log has. A ``pose`` is for one without joints."""
    names = [robot.role_names[role] for role in ROLES]
    signal = read_signal(log, kind, names, topic) if kind else _first_signal(log, names, topic)
    joints = None
    check_rate(signal, _LOWEST_RATE)
    with suppress(MissingDataError):
        joints = read_signal(
            log, POSITION, robot.role_names, topic if signal.kind != ACCELERATION else None
        )
    at_rest = None
    if joints is not None:
        last = np.median(joints.values[joints.time > joints.time[-1] - 0.3], axis=0)
        away = np.abs(joints.values - last).max(axis=1)
        pose, at_rest = tuple(last.tolist()), np.interp(signal.time, joints.time, away) < _SAME_POSE
    ring_downs = find_ring_downs(signal, at_rest)
    if not ring_downs:
        raise InputError(signal.source, "has no pause of 0.3 s in its last pose; log `scara tap`")
    found, residuals = find_modes(ring_downs)
    if not found:
        remedy = "try a higher --strength for `scara tap`"
        if signal.kind != ACCELERATION:
            remedy += (
                ", or an accelerometer on the tool, since a stiff servo hides it from the motors"
            )
        raise RefusedError(
            f"{signal.source}: no ringing stands out in the {signal.kind}s; {remedy}"
        )
    modes = sorted(found[:2], key=lambda mode: mode.resonance.frequency)
    pose = padded(pose) if pose else robot.home

    springs, lack = None, "the log shows only one of the two modes"
    if robot.problems:
        lack = "the robot's masses are not known; `scara identify` finds them"
    elif len(modes) == 2:
        springs = fit_springs(robot, payload, pose, modes, signal.kind)
        lack = (
            "" if springs else "no springs give these two modes; are the masses and the load right?"
        )
    return Analysis(signal, ring_downs, residuals, modes, pose, springs, lack)


def _first_signal(log: Log, names: list[str], topic: str | None) -> Signal:
    with suppress(MissingDataError):
        return read_signal(log, ACCELERATION, names, topic)
    try:
        efforts = read_signal(log, EFFORT, names, topic)
        if efforts.values.any():
            return efforts
    except InputError as error:
        # A driver that measures no efforts logs them as 0, or as not a number.
        if not (isinstance(error, MissingDataError) or "nan" in error.cause.lower()):
            raise
    try:
        return read_signal(log, POSITION, names, topic)
    except MissingDataError as error:
        others = "the joints' efforts would do too, or an accelerometer's t,ax,ay,az"
        raise InputError(error.place, f"{error.cause}; {others}") from None
