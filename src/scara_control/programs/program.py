"""Programs, and the YAML that holds them (docs/programs.md)."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from experiment_io.errors import InputError
from experiment_io.text import printable
from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.model.kinematics import REST
from scara_control.model.load import Event
from scara_control.programs.moves import MoveReader
from scara_control.programs.places import PLACE_KEYS, Places
from scara_control.programs.steps import MAX_STEPS, STOP, Step, Style, Target
from scara_control.programs.values import (
    ELBOWS,
    EVENT_KEYS,
    LARGEST,
    STYLE_KEYS,
    VIA_KEYS,
    Units,
    choose,
    most_radians,
    read_events,
    read_style,
)

PROGRAM_FORMAT = 1
QUANTITIES = {"t": "time", "x": "length", "y": "length", "z": "length", "yaw": "angle"}

_KEYS = (
    *("name", "units", *STYLE_KEYS, *PLACE_KEYS),
    *("tool", "elbow", "wrist", "start", "waypoints", "moves"),
)
_HOLDS_WRIST = {"keep-heading": False, "hold": True}
_WAYPOINT_KEYS = ("name", *QUANTITIES, *STYLE_KEYS, *EVENT_KEYS)
_PLAIN = Style()


@dataclass(frozen=True)
class Program:
    """The first of the ``steps`` is the start."""

    name: str
    source: str
    steps: tuple[Step, ...]
    # The YAML that it was read from. A table has none.
    text: str = ""
    # What the reader passed over.
    notes: tuple[str, ...] = ()
    # Whether lines, arcs and jumps leave the wrist joint still, and not the tool's heading.
    holds_wrist: bool = False

    @property
    def has_times(self) -> bool:
        return self.steps[0].time is not None

    @property
    def has_yaw(self) -> bool:
        """Whether it says anything about the wrist."""
        return any(step.target.states_yaw or step.target.joints for step in self.steps)

    def to_yaml(self) -> str:
        """Return the program as text that reads back to exactly the same numbers."""
        if self.text:
            return self.text
        lines = [f"name: {_quoted(self.name)}", "units: {angle: rad}", "waypoints:"]
        for step in self.steps:
            values = zip(QUANTITIES, (step.time, *step.target.pose), strict=True)
            stated = "".join(f", {key}: {value!r}" for key, value in values if value is not None)
            lines.append(f"- {{name: {_quoted(step.target.name)}{stated}}}")
        return "\n".join(lines) + "\n"


class Row(NamedTuple):
    """A waypoint as a file gives it: the values that it has, in the file's units."""

    name: str
    place: str
    values: Mapping[str, float]
    style: Style = _PLAIN
    events: tuple[Event, ...] = ()


def build_program(
    name: str, source: str, rows: Sequence[Row], scales: Mapping[str, float]
) -> Program:
    """Return lines through ``rows``. ``scales`` has the factor of each value with a stated unit."""
    check_count(len(rows), source)
    if len(rows) < 2:
        raise InputError(source, f"needs at least 2 waypoints, not {len(rows)}")
    has_times = any("t" in row.values for row in rows)
    steps = []
    for index, (label, place, values, style, events) in enumerate(rows):
        if has_times and "t" not in values:
            raise InputError(place, "this waypoint has no t; give it for all waypoints or for none")
        if abs(values.get("yaw", 0)) > most_radians(scales.get("x", 1)) and "yaw" not in scales:
            raise InputError(
                place,
                f"is a yaw of {values['yaw']:g} in degrees? State the unit, deg or rad: "
                "'yaw [deg]' in a table's header, or 'units: {angle: deg}' in YAML",
            )
        time, *pose = (values[k] / scales.get(k, 1.0) if k in values else None for k in QUANTITIES)
        if max(abs(value or 0.0) for value in pose) > LARGEST:
            raise InputError(place, f"a coordinate is larger than {LARGEST:g}")
        target = Target(printable(label) or f"p{index}", tuple(pose))
        steps.append(Step("line" if index else "start", place, target, style, None, time, events))
    return Program(printable(name), source, tuple(steps))


def check_count(waypoints: int, source: str) -> None:
    if waypoints > MAX_STEPS:
        raise InputError(source, f"has more than the limit of {MAX_STEPS:,} waypoints")


def parse_program(text: str, source: str) -> Program:
    """Read a YAML program. ``source`` names it in errors."""
    document = parse_yaml(text, source)
    entries = document.versioned(PROGRAM_FORMAT, _KEYS, required=())
    if ("waypoints" in entries) == ("moves" in entries):
        raise document.error("the document needs either 'waypoints' or 'moves'")
    name = entries["name"].text() if "name" in entries else Path(source).stem
    units = Units(entries.get("units"))
    style, places = read_style(entries, _PLAIN, units), Places(entries, units)
    tool = choose(entries["tool"], places.tools) if "tool" in entries else REST
    elbow = choose(entries["elbow"], ELBOWS) if "elbow" in entries else None

    if "moves" in entries:
        start = entries.get("start", entries["moves"])
        here = "start" not in entries or start.node.value in ("here", "Here", "HERE")
        target = Target("start") if here else places.target(start)
        reader = MoveReader(Step("start", start.place, target, style, tool=tool), places, units)
        reader.read(entries["moves"])
        if len(reader.steps) < 2:
            raise entries["moves"].error("moves needs a move or a dwell, not events alone")
        steps = reader.steps
    else:
        for key in {"start", "frames", "points", "pallets"} & entries.keys():
            raise entries[key].error(f"'{key}' goes with 'moves', not with 'waypoints'")
        scales = {k: units.scales[unit] for k, unit in QUANTITIES.items() if unit in units.scales}
        items = entries["waypoints"].items()
        check_count(len(items), source)
        steps = [*build_program(name, source, [_row(i, style, units) for i in items], scales).steps]
        if tool != REST:
            steps = [dataclasses.replace(step, tool=tool) for step in steps]
    first = dataclasses.replace(steps[0], elbow=elbow)
    holds_wrist = "wrist" in entries and choose(entries["wrist"], _HOLDS_WRIST)
    if holds_wrist and (turning := next((s for s in steps if s.target.states_yaw), None)):
        raise InputError(turning.place, "a yaw does not go with 'wrist: hold'; remove one of them")
    return Program(printable(name), source, (first, *steps[1:]), text, holds_wrist=holds_wrist)


def _row(item: Entry, style: Style, units: Units) -> Row:
    fields = item.mapping(_WAYPOINT_KEYS, required="xyz")
    values = {key: fields[key].number() for key in QUANTITIES if key in fields}
    name = fields["name"].text() if "name" in fields else ""
    events = read_events(fields, units)
    if events and not any(key in fields for key in VIA_KEYS):
        style = dataclasses.replace(style, via=STOP)
    return Row(name, item.place, values, read_style(fields, style, units), events)


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
