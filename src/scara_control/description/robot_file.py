"""The robot YAML: what a URDF cannot hold, or has wrong (docs/robots.md)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from experiment_io.yaml_document import Entry, read_yaml

ROBOT_FORMAT = 1
JOINT_KEYS = (
    *("lower", "upper", "velocity", "acceleration", "jerk", "effort", "rated_effort"),
    *("kp", "kd", "damping", "coulomb_friction"),
    *("gear_ratio", "rotor_inertia", "motor_friction", "motor_link", "coupling"),
)
LINK_KEYS = ("mass", "centre", "inertia")

_KEYS = (
    *("urdf", "xacro_args", "tool", "tool_offset", "up", "payload_link"),
    *("locked", "joints", "links"),
)


@dataclass(frozen=True)
class RobotFile:
    """The file's entries, which can only be read once the URDF's names are known."""

    entries: dict[str, Entry] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> RobotFile:
        return RobotFile(read_yaml(path).versioned(ROBOT_FORMAT, _KEYS, required=()))

    def by_name(self, key: str, names: Iterable[str] | None) -> dict[str, Entry]:
        """Return the section ``key``, whose own keys are among ``names`` if those are given."""
        if key not in self.entries:
            return {}
        return self.entries[key].mapping(None if names is None else list(names))

    def sections(
        self, key: str, names: Iterable[str], keys: tuple[str, ...]
    ) -> dict[str, dict[str, Entry]]:
        return {name: entry.mapping(keys) for name, entry in self.by_name(key, names).items()}
