"""The robot YAML: what a URDF cannot hold, or has wrong (docs/robots.md)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiment_io.text import user_path
from experiment_io.yaml_document import Entry, read_yaml
from scara_control.description.packages import find_file

ROBOT_FORMAT = 1
JOINT_KEYS = (
    *("lower", "upper", "velocity", "acceleration", "jerk", "effort", "rated_effort"),
    *("kp", "kd", "damping", "coulomb_friction"),
    *("gear_ratio", "rotor_inertia", "motor_friction", "motor_link", "coupling"),
    *("stiffness", "stiffness_damping"),
    *("zero_offset", "origin_shift"),
)
INERTIAL_KEYS = ("mass", "centre", "inertia")
LINK_KEYS = (*INERTIAL_KEYS, "shape", "may_touch")

_KEYS = (
    *(
        "urdf",
        "xacro_args",
        "package_path",
        "tool",
        "tool_offset",
        "up",
        "payload_link",
        "contact_force",
    ),
    *("locked", "joints", "links", "resonances", "shaping"),
)


@dataclass(frozen=True)
class RobotFile:
    """The file's entries, which can only be read once the URDF's names are known."""

    entries: dict[str, Entry] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> RobotFile:
        return RobotFile(read_yaml(path).versioned(ROBOT_FORMAT, _KEYS, required=()))

    @property
    def package_path(self) -> list[Path]:
        """The folders in which to look for packages first."""
        entry = self.entries.get("package_path")
        items = entry.one_or_more() if entry else []
        return [(Path(item.source).parent / user_path(item.text())).absolute() for item in items]

    def by_name(self, key: str, names: Iterable[str] | None) -> dict[str, Entry]:
        """Return the section ``key``, whose own keys are among ``names`` if those are given."""
        if key not in self.entries:
            return {}
        return self.entries[key].mapping(None if names is None else list(names))

    def sections(
        self, key: str, names: Iterable[str], keys: tuple[str, ...]
    ) -> dict[str, dict[str, Entry]]:
        return {name: entry.mapping(keys) for name, entry in self.by_name(key, names).items()}


def plain_values(entry: Entry) -> Any:
    """Return an entry as lists, dicts and text, to write to a robot YAML in another folder."""
    if entry.is_list:
        return [plain_values(item) for item in entry.items()]
    if entry.is_mapping:
        return {key: plain_values(value) for key, value in entry.mapping(None).items()}
    if entry.name.lower() in ("mesh", "file"):
        return str(find_file(entry.text(), Path(entry.source)))
    return entry.text()
