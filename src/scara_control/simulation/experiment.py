"""What a command or the launch file asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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

    @staticmethod
    def load(
        robot: str | None = None,
        tool: str | None = None,
        xacro_args: str | None = None,
        payload: float | None = None,
        assumed_payload: float | None = None,
        settings: str | Sequence[str] | None = None,
        **options: Any,
    ) -> Experiment:
        """``options`` go over the settings, as in `Settings.overridden`."""
        for option, mass in (("--payload", payload), ("--assumed-payload", assumed_payload)):
            build_settings(LoadSettings, {"payload": mass}, option)
        files = RobotSettings(robot, tool, xacro_args)
        model = load_robot(files)
        true = model.masses.payload if payload is None else payload
        assumed = true if assumed_payload is None else assumed_payload
        return Experiment(
            files, model, true, assumed, load_settings(settings).overridden(options).for_driver()
        )
