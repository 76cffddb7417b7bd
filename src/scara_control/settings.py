"""The SCARA's settings. Each is a node parameter, and offline runs read the same file."""

from dataclasses import dataclass

from experiment_io.settings import read_parameter_files, setting
from experiment_io.shipped import shipped
from plant_ros.scheduling import priority_setting


@dataclass(frozen=True)
class RobotSettings:
    robot: str | None = setting(None, "URDF, xacro or robot YAML; the course robot if unset")
    tool: str | None = setting(None, "The tool link, in place of the robot file's")
    xacro_args: str | None = setting(None, "Arguments of a xacro file, as name:=value pairs")
    robot_description: str | None = setting(None, "The URDF itself, in place of the robot file's")


@dataclass(frozen=True)
class LoadSettings:
    payload: float | None = setting(None, "The load in kg; the robot file's if unset", minimum=0)


@dataclass(frozen=True)
class LoopSettings:
    rate: float = setting(
        1000.0, "Ticks per second of plant, controller and setpoints", minimum=200, maximum=5000
    )
    priority: int = priority_setting()

    @property
    def period_ns(self) -> int:
        return round(1e9 / self.rate)


@dataclass(frozen=True)
class ClikSettings:
    # The bounds keep the integration stable at the lowest rate.
    kp: float = setting(1000.0, "Gain on the pose error, in 1/s²", minimum=10, maximum=1e4)
    kd: float = setting(200.0, "Gain on the velocity error, in 1/s", minimum=30, maximum=300)
    max_start_distance: float = setting(
        0.05, "How far the tool may be from a motion's start, in m", minimum=0
    )
    max_start_angle: float = setting(
        0.2, "How far the yaw may be from a motion's start, in rad", minimum=0
    )


@dataclass(frozen=True)
class ControllerSettings:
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


@dataclass(frozen=True)
class StopSettings:
    # A motion may end exactly on a limit, and a controller that misjudges the load sags past it.
    slide_stop_margin: float = setting(
        0.02, "How far the slide's end stops lie beyond its range, in m", minimum=0
    )
    revolute_stop_margin: float = setting(
        0.05, "How far the other end stops lie beyond the joints' ranges, in rad", minimum=0
    )


@dataclass(frozen=True)
class Settings:
    """The contents of a settings file."""

    loop: LoopSettings = LoopSettings()
    clik: ClikSettings = ClikSettings()
    controller: ControllerSettings = ControllerSettings()
    plant: StopSettings = StopSettings()


_SECTIONS = {
    "/**": "loop",
    "/**/clik": "clik",
    "/**/controller": "controller",
    "/**/plant": "plant",
}


def load_settings(file: str | None = None) -> Settings:
    """Read config/scara.yaml, then lay ``file`` over it. Both are ROS parameter files."""
    return read_parameter_files(Settings(), _SECTIONS, shipped("config/scara.yaml"), file)
