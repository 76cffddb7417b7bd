"""Programs of lines through waypoints, from a table or from a YAML program's ``waypoints``."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from experiment_io.errors import InputError
from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.description.units import LARGEST, FileUnits, most_radians
from scara_control.programs.hand import EVENT_KEYS, Hand
from scara_control.programs.steps import MAX_STEPS, STOP, Step, Style, Target
from scara_control.programs.values import STYLE_KEYS, VIA_KEYS, read_style

QUANTITIES = {"t": "time", "x": "length", "y": "length", "z": "length", "yaw": "angle"}

_KEYS = ("name", "source", *QUANTITIES, *STYLE_KEYS, *EVENT_KEYS)
_PLAIN = Style()


class Row(NamedTuple):
    """A waypoint as a file gives it: the values that it has, in the file's units."""

    name: str
    place: str
    values: Mapping[str, float]


def check_count(waypoints: int, source: str) -> None:
    if waypoints > MAX_STEPS:
        raise InputError(source, f"has more than the limit of {MAX_STEPS:,} waypoints")


def waypoint_steps(source: str, rows: Sequence[Row], scales: Mapping[str, float]) -> list[Step]:
    """Return lines through ``rows``. ``scales`` has the factor of each value with a stated unit."""
    check_count(len(rows), source)
    if len(rows) < 2:
        raise InputError(source, f"needs at least 2 waypoints, not {len(rows)}")
    has_times = any("t" in row.values for row in rows)
    steps = []
    for index, (label, place, values) in enumerate(rows):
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
        steps.append(Step("line" if index else "start", place, target, _PLAIN, time=time))
    return steps


def read_waypoints(entry: Entry, style: Style, hand: Hand, units: FileUnits) -> list[Step]:
    items = entry.items()
    check_count(len(items), entry.source)
    rows, changes = [], []
    for item in map(Entry.citing_source, items):
        fields = item.mapping(_KEYS, required="xyz")
        values = {key: fields[key].number() for key in QUANTITIES if key in fields}
        rows.append(Row(fields["name"].text() if "name" in fields else "", item.place, values))
        carried, events = hand.carried, hand.events(fields)
        stops = events and not any(key in fields for key in VIA_KEYS)
        own = read_style(fields, dataclasses.replace(style, via=STOP) if stops else style, units)
        changes.append((own, events, carried))
    scales = {k: units.scales[unit] for k, unit in QUANTITIES.items() if unit in units.scales}
    steps = waypoint_steps(entry.source, rows, scales)
    return [
        dataclasses.replace(step, style=own, events=events, tool=hand.tool.offset, carried=carried)
        for step, (own, events, carried) in zip(steps, changes, strict=True)
    ]


def waypoint_fields(step: Step) -> dict[str, Any]:
    """Return a table's row as an item of ``waypoints``, in SI units."""
    values = dict(zip(QUANTITIES, (step.time, *step.target.pose), strict=True))
    values |= {"speed": step.style.speed, "acceleration": step.style.acceleration}
    values |= {"speed_share": step.style.speed_share, "blend": step.style.via.value or None}
    fields: dict[str, Any] = {key: x for key, x in values.items() if x not in (None, math.inf)}
    for event in step.events:
        fields |= {"gripper": event.gripper} if event.gripper else {}
        fields |= {"payload": event.load.mass} if event.load else {}
    return {"name": step.target.name, **fields, "source": step.place}
