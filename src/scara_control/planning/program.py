"""Programs: waypoints with their times, and the YAML that holds them (docs/programs.md)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import yaml

from experiment_io.errors import InputError, suggest
from experiment_io.text import printable
from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.model.kinematics import Vector

PROGRAM_FORMAT = 1
MAX_WAYPOINTS = 100_000

QUANTITIES = {"t": "time", "x": "length", "y": "length", "z": "length", "yaw": "angle"}
UNITS = {
    "time": {"s": 1.0, "ms": 1000.0, "min": 1 / 60},
    "length": {"m": 1.0, "cm": 100.0, "mm": 1000.0, "in": 1 / 0.0254},
    "angle": {"rad": 1.0, "deg": 180 / math.pi},
}
"""How many of each unit make the SI one. Dividing by that turns 800 mm into exactly 0.8 m."""

_LARGEST_COORDINATE = 1e6
# No wrist turns this many radians without being told that they are radians.
_LIKELY_DEGREES = 20.0
_RATES = {"acceleration": "length", "yaw_acceleration": "angle"}
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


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
    """Without ``has_times`` or ``has_yaw``, those values are 0 and for the planner to choose."""

    name: str
    source: str
    waypoints: tuple[Waypoint, ...]
    has_times: bool
    has_yaw: bool
    acceleration: float | None = None
    yaw_acceleration: float | None = None
    # What the reader passed over.
    notes: tuple[str, ...] = ()

    def to_yaml(self) -> str:
        """Return the program as text that reads back to exactly the same numbers."""
        rates = {key: getattr(self, key) for key in _RATES if getattr(self, key) is not None}
        left_out = ["t"] * (not self.has_times) + ["yaw"] * (not self.has_yaw)
        waypoints = [
            {"name": w.name, "anticipation": w.anticipation}
            | {
                k: v
                for k, v in zip(QUANTITIES, (w.time, *w.pose), strict=True)
                if k not in left_out
            }
            for w in self.waypoints
        ]
        head = {"format": PROGRAM_FORMAT, "name": self.name, "units": {"angle": "rad"}, **rates}
        return yaml.dump(
            head | {"waypoints": waypoints},
            Dumper=_Dumper,
            sort_keys=False,
            default_flow_style=None,
        )


class Row(NamedTuple):
    """A waypoint as a file gives it: the values that it has, in the file's units."""

    name: str
    place: str
    values: Mapping[str, float]


def build_program(
    name: str, source: str, rows: Sequence[Row], scales: Mapping[str, float], **rates: float
) -> Program:
    """``scales`` has the `UNITS` factor of each value whose unit the file states."""
    check_count(len(rows), source)
    if len(rows) < 2:
        raise InputError(source, f"needs at least 2 waypoints, not {len(rows)}")
    has_times = any("t" in row.values for row in rows)
    # A waypoint without a yaw keeps the last one, or takes the first that follows.
    yaws = [row.values["yaw"] for row in rows if "yaw" in row.values]
    yaw = yaws[0] if yaws else 0.0
    # Whoever writes millimetres most likely writes degrees too.
    most_radians = _LIKELY_DEGREES if scales.get("x", 1.0) == 1 else 0.0
    waypoints = []
    for index, (label, place, values) in enumerate(rows):
        if has_times and "t" not in values:
            raise InputError(place, "this waypoint has no t; give it for all waypoints or for none")
        yaw = values.get("yaw", yaw)
        if abs(yaw) > most_radians and "yaw" not in scales:
            raise InputError(
                place,
                f"is a yaw of {yaw:g} in degrees? State the unit, deg or rad: 'yaw [deg]' in a "
                "table's header, or 'units: {angle: deg}' in YAML",
            )
        given = {"t": 0.0, **values, "yaw": yaw}
        time, *pose = (given[key] / scales.get(key, 1.0) for key in QUANTITIES)
        if max(map(abs, pose)) > _LARGEST_COORDINATE:
            raise InputError(place, f"a coordinate is larger than {_LARGEST_COORDINATE:g}")
        anticipation = values.get("anticipation", 0.0)
        waypoints.append(
            Waypoint(printable(label) or f"p{index}", place, time, tuple(pose), anticipation)
        )
    return Program(
        printable(name),
        source,
        tuple(waypoints),
        has_times,
        bool(yaws),
        rates.get("acceleration"),
        rates.get("yaw_acceleration"),
    )


def check_count(waypoints: int, source: str) -> None:
    if waypoints > MAX_WAYPOINTS:
        raise InputError(source, f"has more than the limit of {MAX_WAYPOINTS:,} waypoints")


def parse_program(text: str, source: str) -> Program:
    """Read a YAML program. ``source`` names it in errors."""
    keys = ("name", "units", *_RATES, "anticipation", "waypoints")
    entries = parse_yaml(text, source).versioned(PROGRAM_FORMAT, keys, required=("waypoints",))
    units = _units(entries["units"]) if "units" in entries else {}
    items, shared = entries["waypoints"].items(), _anticipation(entries)
    check_count(len(items), source)
    rows = []
    for item in items:
        fields = item.mapping(("name", *QUANTITIES, "anticipation"), required="xyz")
        values = {key: fields[key].number() for key in QUANTITIES if key in fields}
        name = fields["name"].text() if "name" in fields else ""
        rows.append(Row(name, item.place, shared | values | _anticipation(fields)))
    return build_program(
        entries["name"].text() if "name" in entries else Path(source).stem,
        source,
        rows,
        {key: units[quantity] for key, quantity in QUANTITIES.items() if quantity in units},
        **{
            key: entries[key].positive() / units.get(quantity, 1.0)
            for key, quantity in _RATES.items()
            if key in entries
        },
    )


def _units(entry: Entry) -> dict[str, float]:
    scales = {}
    for quantity, unit in entry.mapping(("length", "angle")).items():
        name, known = unit.text().lower(), UNITS[quantity]
        if name not in known:
            raise unit.error(f"unknown unit '{name}'; {suggest(name, known)}")
        scales[quantity] = known[name]
    return scales


def _anticipation(entries: Mapping[str, Entry]) -> dict[str, float]:
    if "anticipation" not in entries:
        return {}
    return {"anticipation": entries["anticipation"].non_negative()}
