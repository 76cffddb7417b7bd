"""A move's style in a YAML program: its rates, its corner and the touches that it allows."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.description.units import FileUnits, bounded
from scara_control.model.shapes import Contact
from scara_control.programs.steps import MAX_STEPS, STOP, Style, Via

RATES = {"speed": "length", "acceleration": "length", "yaw_acceleration": "angle", "jerk": "length"}
VIA_KEYS = ("anticipation", "blend", "via")
STYLE_KEYS = (*RATES, *VIA_KEYS, "speed_share", "profile", "allow")

_SMALLEST = 1e-9

Fields = Mapping[str, Entry]


def whole_number(entry: Entry, most: int = MAX_STEPS) -> int:
    value = entry.number()
    if not (1 <= value <= most and value == int(value)):
        raise entry.error(f"{entry.name} must be a whole number from 1 to {most:,}, not {value:g}")
    return int(value)


def read_style(fields: Fields, style: Style, units: FileUnits) -> Style:
    """Return ``style`` with what ``fields`` state laid over it."""
    changes: dict[str, Any] = {}
    for key in RATES.keys() & fields.keys():
        rate = fields[key].positive() / units.scales.get(RATES[key], 1.0)
        changes[key] = bounded(fields[key], rate, _SMALLEST)
    if entry := fields.get("speed_share"):
        if not 0.001 <= entry.number() <= 1:
            raise entry.error(f"speed_share must be from 0.001 to 1, but is {entry.text()}")
        changes["speed_share"] = entry.number()
    if "profile" in fields:
        profiles = {"trapezoid": False, "s-curve": True, "jerk-limited": True}
        changes["s_curve"] = fields["profile"].choice(profiles)
    if "jerk" in fields and not changes.setdefault("s_curve", True):
        raise fields["jerk"].error("a trapezoid has no jerk limit; write 'profile: s-curve'")
    if vias := [key for key in VIA_KEYS if key in fields]:
        if len(vias) > 1:
            raise fields[vias[1]].error(f"give {vias[0]} or {vias[1]}, not both")
        changes["via"] = _via(fields[vias[0]], units)
    if "allow" in fields:
        changes["allow"] = style.allow | _contacts(fields["allow"])
    return dataclasses.replace(style, **changes) if changes else style


def _via(entry: Entry, units: FileUnits) -> Via:
    if entry.name == "via":
        return entry.choice({"stop": STOP, "exact": Via("exact")})
    value = units.distance(entry) if entry.name == "blend" else bounded(entry, entry.non_negative())
    return Via(entry.name, value) if value else STOP


def _contacts(entry: Entry) -> frozenset[Contact]:
    """Read obstacles' names, or a mapping from each to the links that may touch it."""
    if not entry.is_mapping:
        return frozenset(Contact(printable(item.text())) for item in entry.one_or_more())
    return frozenset(
        Contact(printable(obstacle), printable(link.text()))
        for obstacle, links in entry.mapping(None).items()
        for link in links.one_or_more()
    )
