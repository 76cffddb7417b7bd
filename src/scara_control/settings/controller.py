"""The control law and its gains."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class ControllerSettings:
    law: str = setting("computed-torque", "The control law", choices=("computed-torque",))
    kp: tuple[float, ...] | None = setting(
        None,
        "Position gains of shoulder, elbow, slide and wrist, in 1/s²; the robot's if unset",
        minimum=0,
        length=4,
    )
    kd: tuple[float, ...] | None = setting(
        None,
        "Velocity gains of shoulder, elbow, slide and wrist, in 1/s; the robot's if unset",
        minimum=0,
        length=4,
    )
