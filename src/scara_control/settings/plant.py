"""The simulated arm. By default it is ideal: exact sensors and drives, and the robot's model."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class PlantSettings:
    # A motion may end exactly on a limit, and a controller that misjudges the load sags past it.
    slide_stop_margin: float = setting(
        0.02, "How far the slide's end stops lie beyond its range, in m", minimum=0
    )
    revolute_stop_margin: float = setting(
        0.05, "How far the other end stops lie beyond the joints' ranges, in rad", minimum=0
    )
    brake_time: float = setting(
        0.03, "How long the brakes take to stop the arm, in s", minimum=0, maximum=1
    )
    seed: int = setting(
        0, "Chooses noise, jitter, losses and model errors", minimum=0, maximum=2**32 - 1
    )
    encoder_resolution: tuple[float, ...] | None = setting(
        None, "One count of each joint's encoder, in rad or m", minimum=0, maximum=0.1, length=4
    )
    encoder_noise: tuple[float, ...] | None = setting(
        None, "Standard deviation of each reading, in rad or m", minimum=0, maximum=0.1, length=4
    )
    accelerometer_noise: float = setting(
        0.0, "Standard deviation of an elastic arm's accelerometer, in m/s²", minimum=0, maximum=100
    )
    position_only: bool = setting(False, "Report no velocities")
    delay: float = setting(
        0.0, "How long a command takes to reach the drives, in s", minimum=0, maximum=0.2
    )
    jitter: float = setting(
        0.0, "The most that is added to the delay at random, in s", minimum=0, maximum=0.2
    )
    command_loss: float = setting(
        0.0, "The share of commands that is lost; the last one is held", minimum=0, maximum=1
    )
    motor_lag: float = setting(
        0.0, "The time constant with which an effort follows, in s", minimum=0, maximum=1
    )
    coulomb_friction: tuple[float, ...] | None = setting(
        None, "Dry friction of each joint beyond the robot's, in N m or N", minimum=0, length=4
    )
    friction_share: float = setting(
        0.0, "More dry friction, as a share of each effort limit", minimum=0, maximum=1
    )
    model_error: float = setting(
        0.0,
        "The largest share by which each mass, inertia and friction differs from the robot's",
        minimum=0,
        maximum=0.9,
    )
    load_factor: float = setting(
        1.0, "Each true load, as a multiple of the one that is stated", minimum=0, maximum=100
    )
    push: tuple[float, ...] | None = setting(
        None, "A force on the tool along x, y and z, in N", minimum=-1e6, maximum=1e6, length=3
    )
    push_time: float = setting(
        1.0, "When the push starts, in s from the first command", minimum=0, maximum=1e6
    )
    push_duration: float = setting(0.1, "How long the push lasts, in s", minimum=0, maximum=1e6)
    push_interval: float | None = setting(
        None, "The time from one push to the next, in s; one if unset", minimum=0.01, maximum=1e6
    )
