"""What lies between the controller and the mechanism: encoders, the bus and the motors.

``count`` is the number of commands so far. Noise follows that and not the clock, so a node that
waits with its brakes on draws the same numbers as an offline run.
"""

import math
from collections.abc import MutableSequence
from typing import NamedTuple

from scara_control.model.kinematics import Vector
from scara_control.model.vectors import blend
from scara_control.simulation.noise import draw, normal, uniform

_LOSS, _JITTER = 4, 5


class Encoders(NamedTuple):
    exact: bool
    seed: int
    resolution: Vector
    noise: Vector


class Drives(NamedTuple):
    """``delay`` and ``jitter`` are in ticks, and need not be whole."""

    exact: bool
    seed: int
    delay: float
    jitter: float
    loss: float
    # The share of the gap to its command that a motor has closed at a tick's end, and on average.
    closed: float
    mean_closed: float


def read_encoders(encoders: Encoders, count: int, q: Vector) -> Vector:
    if encoders.exact:
        return q
    key, noise, step = draw(encoders.seed, count), encoders.noise, encoders.resolution
    return (
        _quantise(q[0] + noise[0] * normal(key, 0), step[0]),
        _quantise(q[1] + noise[1] * normal(key, 1), step[1]),
        _quantise(q[2] + noise[2] * normal(key, 2), step[2]),
        _quantise(q[3] + noise[3] * normal(key, 3), step[3]),
    )


def _quantise(value: float, step: float) -> float:
    return step * math.floor(value / step + 0.5) if step > 1e-12 else value


def bus_size(drives: Drives) -> int:
    """Return how many numbers `drive` needs to keep the commands that are on their way."""
    return 4 << (int(drives.delay + drives.jitter) + 1).bit_length()


def drive(
    drives: Drives, bus: MutableSequence[float], count: int, motor: Vector, command: Vector
) -> tuple[Vector, Vector]:
    """Send a command. Return the motors' mean effort over the tick, and that at its end."""
    if count == 0:
        # Drives build up their first effort before the brakes open.
        motor = command
        for slot in range(len(bus) // 4):
            _write(bus, slot, command)
    key = draw(drives.seed, count)
    lost = uniform(key, _LOSS) < drives.loss
    _write(bus, count, _read(bus, count - 1) if lost else command)
    # A command that arrives within a tick shares that tick with the one before.
    age = drives.delay + drives.jitter * uniform(key, _JITTER)
    newest = count - int(age)
    arrived = blend(_read(bus, newest), _read(bus, newest - 1), age - int(age))
    return blend(motor, arrived, drives.mean_closed), blend(motor, arrived, drives.closed)


def _read(bus: MutableSequence[float], count: int) -> Vector:
    at = 4 * count & (len(bus) - 1)
    return (bus[at], bus[at + 1], bus[at + 2], bus[at + 3])


def _write(bus: MutableSequence[float], count: int, command: Vector) -> None:
    at = 4 * count & (len(bus) - 1)
    bus[at], bus[at + 1], bus[at + 2], bus[at + 3] = command
