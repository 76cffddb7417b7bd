"""Programs: waypoints with their times, and the YAML that holds them (docs/programs.md)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from experiment_io.errors import InputError
from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.model.kinematics import Vector

PROGRAM_FORMAT = 1
REQUIRED_VALUES = ("t", "x", "y", "z")
WAYPOINT_VALUES = (*REQUIRED_VALUES, "yaw")

_LARGEST_COORDINATE = 1e6
_RATES = ("acceleration", "yaw_acceleration")


@dataclass(frozen=True)
class Waypoint:
    name: str
    # The file and line, for messages.
    place: str
    time: float
    pose: Vector
    # How long before the arm would arrive here the next segment starts.
    anticipation: float


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    waypoints: tuple[Waypoint, ...]
    acceleration: float | None = None
    yaw_acceleration: float | None = None

    def __post_init__(self) -> None:
        if len(self.waypoints) < 2:
            raise InputError(self.source, f"needs at least 2 waypoints, not {len(self.waypoints)}")

    def to_yaml(self) -> str:
        """Return the program as text that reads back to exactly the same numbers."""
        rates = {key: getattr(self, key) for key in _RATES if getattr(self, key) is not None}
        waypoints = [
            {"name": w.name, "anticipation": w.anticipation}
            | dict(zip(WAYPOINT_VALUES, (w.time, *w.pose), strict=True))
            for w in self.waypoints
        ]
        document = {"format": PROGRAM_FORMAT, "name": self.name, **rates, "waypoints": waypoints}
        return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=math.inf)


def next_waypoint(
    earlier: Sequence[Waypoint], name: str, place: str, values: Mapping[str, float]
) -> Waypoint:
    """Make a waypoint. Without a name it is numbered, and without a yaw it keeps the last one."""
    yaw = values.get("yaw", earlier[-1].pose[3] if earlier else 0.0)
    pose = (values["x"], values["y"], values["z"], yaw)
    if max(map(abs, pose)) > _LARGEST_COORDINATE:
        raise InputError(place, f"a coordinate is larger than {_LARGEST_COORDINATE:g}")
    anticipation = values.get("anticipation", 0.0)
    return Waypoint(name or f"p{len(earlier)}", place, values["t"], pose, anticipation)


def parse_program(text: str, source: str) -> Program:
    """Read a YAML program. ``source`` names it in errors."""
    keys = ("name", *_RATES, "anticipation", "waypoints")
    entries = parse_yaml(text, source).versioned(PROGRAM_FORMAT, keys, required=("waypoints",))
    shared = _anticipation(entries)
    waypoints: list[Waypoint] = []
    for item in entries["waypoints"].items():
        fields = item.mapping(("name", *WAYPOINT_VALUES, "anticipation"), REQUIRED_VALUES)
        values = {key: fields[key].number() for key in WAYPOINT_VALUES if key in fields}
        name = fields["name"].text() if "name" in fields else ""
        values = shared | values | _anticipation(fields)
        waypoints.append(next_waypoint(waypoints, name, item.place, values))
    return Program(
        entries["name"].text() if "name" in entries else Path(source).stem,
        source,
        tuple(waypoints),
        **{key: entries[key].positive() for key in _RATES if key in entries},
    )


def _anticipation(entries: Mapping[str, Entry]) -> dict[str, float]:
    if "anticipation" not in entries:
        return {}
    return {"anticipation": entries["anticipation"].non_negative()}
