"""Which robot, and what it carries."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class RobotSettings:
    robot: str | None = setting(None, "URDF, xacro or robot YAML; the course robot if unset")
    tool: str | None = setting(None, "The tool link, in place of the robot file's")
    xacro_args: str | None = setting(None, "Arguments of a xacro file, as name:=value pairs")
    robot_description: str | None = setting(None, "The URDF itself, in place of the robot file's")


@dataclass(frozen=True)
class LoadSettings:
    payload: float | None = setting(None, "The load in kg; the robot file's if unset", minimum=0)
