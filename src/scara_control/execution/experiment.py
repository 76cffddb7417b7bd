"""What a command or the launch file asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from experiment_io.errors import InputError
from experiment_io.settings import build_settings
from scara_control.description.loading import load_robot
from scara_control.model.robot import Robot
from scara_control.settings import Settings, load_settings
from scara_control.settings.robot import LoadSettings, RobotSettings


@dataclass(frozen=True)
class Experiment:
    """A robot, its true load in kg, the load that its software is told, and the settings."""

    files: RobotSettings
    robot: Robot
    payload: float
    assumed_payload: float
    settings: Settings
    # The simulated arm's own description, where that is not the software's.
    plant_files: RobotSettings | None = None
    other_robot: Robot | None = None
    # The parameter files and presets that were laid over config/scara.yaml, and the result.
    settings_files: tuple[str, ...] = ()
    file_settings: Settings = field(default_factory=Settings)

    @property
    def plant_robot(self) -> Robot:
        return self.other_robot or self.robot

    @staticmethod
    def load(
        robot: str | Robot | None = None,
        tool: str | None = None,
        xacro_args: str | None = None,
        payload: float | None = None,
        assumed_payload: float | None = None,
        settings: str | Sequence[str] | None = None,
        plant_robot: str | Robot | None = None,
        **overrides: object,
    ) -> Experiment:
        """``overrides`` go over the settings, as in `Settings.overridden`."""
        true, assumed = (
            build_settings(LoadSettings, {"payload": mass}, option).payload
            for option, mass in (("--payload", payload), ("--assumed-payload", assumed_payload))
        )
        files, model = _find_robot(robot, tool, xacro_args)
        plant_files, other = None, None
        if plant_robot:
            plant_files, other = _find_robot(plant_robot, files.tool, files.xacro_args)
            _check_same_arm(model, other, str(plant_files.robot or other.name))
        true = (other or model).masses.payload if true is None else true
        assumed = true if assumed is None else assumed
        names = (settings,) if isinstance(settings, str) else tuple(settings or ())
        from_files = load_settings(names)
        chosen = from_files.overridden(overrides).for_driver()
        return Experiment(
            files, model, true, assumed, chosen, plant_files, other, names, from_files
        )


def _find_robot(
    robot: str | Robot | None, tool: str | None, xacro_args: str | None
) -> tuple[RobotSettings, Robot]:
    if isinstance(robot, Robot):
        return RobotSettings(*robot.source), robot
    files = RobotSettings(robot, tool, xacro_args)
    return files, load_robot(files)


def _check_same_arm(model: Robot, other: Robot, file: str) -> None:
    same_shape = all(abs(a - b) < 1e-6 for a, b in zip(model.geometry, other.geometry, strict=True))
    if model.role_names != other.role_names or not same_shape:
        raise InputError(file, "must have the joints and the geometry of the --robot")
