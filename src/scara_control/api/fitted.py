"""What the results that write a robot file have in common."""

import json
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

import yaml

from experiment_io.result import Result
from experiment_io.text import read_text
from scara_control.commissioning.identification.robot_yaml import path_from
from scara_control.description.loading import load_robot
from scara_control.model.robot import Robot
from scara_control.settings.robot import RobotSettings

ROBOT_NAME = "robot.yaml"
Loaded = TypeVar("Loaded", bound="FittedRobot")


class FittedRobot(Result):
    FILE_NAMES = (ROBOT_NAME,)
    ANNOUNCED = MappingProxyType({"Robot": ROBOT_NAME})

    @cached_property
    def robot(self) -> Robot:
        """The robot with what was fitted, for `plan` and `simulate`."""
        return load_robot(RobotSettings(str(Path(self.folder or "", ROBOT_NAME))))

    @classmethod
    def load(cls: type[Loaded], folder: str | Path) -> Loaded:
        """Read a saved folder. Saved again elsewhere, its robot file still finds its URDF."""
        result = super().load(folder)
        home = Path(result.folder or "").resolve()
        text = read_text(home / ROBOT_NAME)

        def moved(line: re.Match[str]) -> str:
            urdf = home / str(yaml.safe_load(line[0])["urdf"])
            return f"urdf: {json.dumps(path_from(result.folder or home, urdf), ensure_ascii=False)}"

        def files() -> dict[str, str]:
            return {ROBOT_NAME: re.sub(r"(?m)^urdf: .*(\n +.*)*", moved, text)}

        result.contents = replace(result.contents, files=files)
        return result
