"""The SCARA's settings. Each is a node parameter, and offline runs read the same files."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiment_io.errors import InputError
from experiment_io.settings import build_settings, read_parameter_files
from experiment_io.shipped import shipped
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.driver import PLANT, DriverSettings
from scara_control.settings.goals import GoalSettings
from scara_control.settings.loop import LoopSettings
from scara_control.settings.mock import MockSettings
from scara_control.settings.planning import ClikSettings, PlannerSettings
from scara_control.settings.plant import PlantSettings
from scara_control.settings.supervisor import SupervisorSettings


@dataclass(frozen=True)
class Settings:
    """The contents of a settings file."""

    loop: LoopSettings = field(default_factory=LoopSettings)
    planner: PlannerSettings = field(default_factory=PlannerSettings)
    goals: GoalSettings = field(default_factory=GoalSettings)
    clik: ClikSettings = field(default_factory=ClikSettings)
    controller: ControllerSettings = field(default_factory=ControllerSettings)
    supervisor: SupervisorSettings = field(default_factory=SupervisorSettings)
    driver: DriverSettings = field(default_factory=DriverSettings)
    plant: PlantSettings = field(default_factory=PlantSettings)
    mock: MockSettings = field(default_factory=MockSettings)

    def overridden(self, options: Mapping[str, Any]) -> "Settings":
        """Lay options named ``section__setting`` over these. None means not given."""
        settings = self
        for key, value in options.items():
            if value is not None:
                section, name = key.split("__")
                group = getattr(settings, section)
                changed = build_settings(type(group), vars(group) | {name: value}, "options")
                settings = dataclasses.replace(settings, **{section: changed})
        return settings

    def for_driver(self) -> "Settings":
        """Real hardware gets global topics, and no motion that begins off its path."""
        driver = self.driver
        if driver.driver == PLANT:
            if (driver.states, driver.commands) != (DriverSettings.states, DriverSettings.commands):
                raise InputError("--states and --commands", "need a --driver")
            return self
        topics = {}
        for name in ("states", "commands"):
            topic = getattr(driver, name)
            if topic == getattr(DriverSettings, name):
                raise InputError("--driver", f"needs the driver's topic as --{name}")
            if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", topic, re.ASCII):
                raise InputError(f"--{name}", f"'{topic}' is not the name of a topic")
            topics[name] = "/" + topic.removeprefix("/")
        # A tolerance in each joint adds up to several in the tool.
        clik = dataclasses.replace(
            self.clik,
            max_start_distance=min(self.clik.max_start_distance, 4 * driver.start_tolerance),
            max_start_angle=min(self.clik.max_start_angle, 4 * driver.start_tolerance),
        )
        return dataclasses.replace(self, clik=clik, driver=dataclasses.replace(driver, **topics))


SECTIONS: dict[str, str | tuple[str, ...]] = {
    "/**": "loop",
    "/**/planner": ("planner", "goals"),
    "/**/clik": "clik",
    "/**/controller": ("controller", "supervisor", "driver"),
    "/**/plant": ("plant", "mock"),
}


def load_settings(files: str | Sequence[str] | None = None) -> Settings:
    """Read config/scara.yaml, then lay ``files`` over it. All are ROS parameter files."""
    names = [files] if isinstance(files, str) else files or []
    return read_parameter_files(
        Settings(), SECTIONS, shipped("config/scara.yaml"), *map(_find, names)
    )


def _find(name: str) -> Path | str:
    """A name that is no file may be that of a shipped preset."""
    presets = {path.stem: path for path in shipped("config").glob("presets/*.yaml")}
    return presets[name] if name in presets and not Path(name).is_file() else name
