"""What a command or the launch file asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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

    @property
    def plant_robot(self) -> Robot:
        return self.other_robot or self.robot

    @staticmethod
    def load(
        robot: str | None = None,
        tool: str | None = None,
        xacro_args: str | None = None,
        payload: float | None = None,
        assumed_payload: float | None = None,
        settings: str | Sequence[str] | None = None,
        plant_robot: str | None = None,
        **options: Any,
    ) -> Experiment:
        """``options`` go over the settings, as in `Settings.overridden`."""
        for option, mass in (("--payload", payload), ("--assumed-payload", assumed_payload)):
            build_settings(LoadSettings, {"payload": mass}, option)
        files = RobotSettings(robot, tool, xacro_args)
        model = load_robot(files)
        plant_files = RobotSettings(plant_robot, tool, xacro_args) if plant_robot else None
        other = load_robot(plant_files) if plant_files else None
        if other:
            _check_same_arm(model, other, str(plant_robot))
        true = (other or model).masses.payload if payload is None else payload
        assumed = true if assumed_payload is None else assumed_payload
        chosen = load_settings(settings).overridden(options).for_driver()
        return Experiment(files, model, true, assumed, chosen, plant_files, other)


def _check_same_arm(model: Robot, other: Robot, file: str) -> None:
    same_shape = all(abs(a - b) < 1e-6 for a, b in zip(model.geometry, other.geometry, strict=True))
    if model.role_names != other.role_names or not same_shape:
        raise InputError(file, "must have the joints and the geometry of the --robot")
