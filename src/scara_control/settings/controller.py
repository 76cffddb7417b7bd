"""The control law and its gains."""

from dataclasses import dataclass, field
from typing import Any

from experiment_io.settings import setting


def _gains(kind: str, unit: str, unset: str) -> Any:
    description = f"{kind} gains of shoulder, elbow, slide and wrist, in {unit}; {unset} if unset"
    return setting(None, description, minimum=0, length=4)


@dataclass(frozen=True)
class ControllerSettings:
    law: str = setting("computed-torque", "A shipped control law, or the Python file of your own")
    kp: tuple[float, ...] | None = _gains("Position", "1/s²", "the robot's")
    kd: tuple[float, ...] | None = _gains("Velocity", "1/s", "the robot's")
    integral: bool = setting(False, "Add integral action to computed-torque")
    ki: tuple[float, ...] | None = _gains("Integral", "1/s³", "chosen by 'integral'")
    friction_compensation: bool = setting(True, "Compensate the robot's Coulomb friction")
    expected_delay: float = setting(
        0.0,
        "The time from a measurement to its effort, motor lag included, in s",
        minimum=0,
        maximum=0.2,
    )
    dead_band: float = setting(
        2e-5,
        "The error of a resting joint, in rad or m, below which nothing is integrated or learnt",
        minimum=0,
        maximum=0.1,
    )
    closed_loop_clik: bool = setting(False, "Close the CLIK's loop on the measured arm")
    clik_gains: tuple[float, ...] = setting(
        (1000.0, 200.0), "That loop's kp in 1/s² and kd in 1/s", minimum=1, maximum=1e4, length=2
    )
    law_gains: tuple[str, ...] | None = setting(None, "The gains of your own law, as NAME=VALUE")
    # A law that was given in Python, which ``law`` then only names. No file or node can hold it.
    law_object: object = field(default=None, compare=False)
