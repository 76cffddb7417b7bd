"""The values in a YAML program: units, a move's style, and events."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeVar

import yaml

from experiment_io.errors import suggest
from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.model.load import Event, Load
from scara_control.programs.steps import STOP, Style, Via

UNITS = {
    "time": {"s": 1.0, "ms": 1000.0, "min": 1 / 60},
    "length": {"m": 1.0, "cm": 100.0, "mm": 1000.0, "in": 1 / 0.0254},
    "angle": {"rad": 1.0, "deg": 180 / math.pi},
}
"""How many of each unit make the SI one. Dividing by that turns 800 mm into exactly 0.8 m."""

LARGEST = 1e6
RATES = {"speed": "length", "acceleration": "length", "yaw_acceleration": "angle", "jerk": "length"}
VIA_KEYS = ("anticipation", "blend", "via")
STYLE_KEYS = (*RATES, *VIA_KEYS, "speed_share", "profile")
EVENT_KEYS = ("gripper", "payload")
ELBOWS = {"right": 1.0, "left": -1.0}

# No wrist turns this many radians without being told that they are radians.
_LIKELY_DEGREES = 20.0
_SMALLEST = 1e-9
_LOAD_KEYS = ("mass", "centre", "inertia")

Fields = Mapping[str, Entry]
Choice = TypeVar("Choice")


def most_radians(length_scale: float) -> float:
    """Return the largest angle that needs no unit. Whoever writes mm most likely writes degrees."""
    return _LIKELY_DEGREES if length_scale == 1 else 0.0


def is_mapping(entry: Entry) -> bool:
    return isinstance(entry.node, yaml.MappingNode)


def choose(entry: Entry, choices: Mapping[str, Choice], what: str = "") -> Choice:
    """Return the choice that ``entry`` names, in any letter case."""
    word = entry.text()
    for name in (word, *(name for name in choices if name.lower() == word.lower())):
        if name in choices:
            return choices[name]
    hint = suggest(word, choices) if choices else "the program defines none"
    raise entry.error(f"unknown {what or entry.name} '{printable(word)}'; {hint}")


def bounded(entry: Entry, value: float, least: float = -LARGEST) -> float:
    if not least <= value <= LARGEST:
        raise entry.error(f"{entry.name} is too {'small' if abs(value) < 1 else 'large'}")
    return value


class Units:
    def __init__(self, entry: Entry | None) -> None:
        stated = entry.mapping(("length", "angle")) if entry else {}
        self.scales = {key: choose(unit, UNITS[key], "unit") for key, unit in stated.items()}

    def si(self, entry: Entry, quantity: str) -> float:
        return bounded(entry, entry.number() / self.scales.get(quantity, 1.0))

    def distance(self, entry: Entry) -> float:
        entry.non_negative()
        return self.si(entry, "length")

    def angle(self, entry: Entry) -> float:
        value = self.si(entry, "angle")
        if "angle" not in self.scales and abs(value) > most_radians(self.scales.get("length", 1)):
            raise entry.error(
                f"is {value:g} in degrees? State the unit, deg or rad: 'units: {{angle: deg}}'"
            )
        return value


def read_style(fields: Fields, style: Style, units: Units) -> Style:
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
        changes["s_curve"] = choose(fields["profile"], profiles)
    if "jerk" in fields and not changes.setdefault("s_curve", True):
        raise fields["jerk"].error("a trapezoid has no jerk limit; write 'profile: s-curve'")
    if vias := [key for key in VIA_KEYS if key in fields]:
        if len(vias) > 1:
            raise fields[vias[1]].error(f"give {vias[0]} or {vias[1]}, not both")
        changes["via"] = _via(fields[vias[0]], units)
    return dataclasses.replace(style, **changes) if changes else style


def _via(entry: Entry, units: Units) -> Via:
    if entry.name == "via":
        return choose(entry, {"stop": STOP, "exact": Via("exact")})
    value = units.distance(entry) if entry.name == "blend" else bounded(entry, entry.non_negative())
    return Via(entry.name, value) if value else STOP


def read_events(fields: Fields, units: Units) -> tuple[Event, ...]:
    """Return the event that ``fields`` state, if they do."""
    gripper, load, assumed = None, None, None
    if entry := fields.get("gripper"):
        gripper = printable(entry.text())
        if not gripper:
            raise entry.error("gripper needs a word to publish, such as open or close")
    if entry := fields.get("payload"):
        load = assumed = _load(entry, units, "assumed")
        if is_mapping(entry) and (told := entry.mapping((*_LOAD_KEYS, "assumed")).get("assumed")):
            assumed = _load(told, units)
    return (Event(0.0, gripper, load, assumed),) if gripper or load else ()


def _load(entry: Entry, units: Units, *others: str) -> Load:
    fields = entry.mapping((*_LOAD_KEYS, *others), ["mass"]) if is_mapping(entry) else {}
    mass, inertia = (
        bounded(item, item.non_negative()) if item else 0.0
        for item in (fields.get("mass", entry), fields.get("inertia"))
    )
    if "centre" not in fields:
        return Load(mass, None, inertia)
    fields["centre"].numbers(2)
    x, y = (units.si(item, "length") for item in fields["centre"].items())
    return Load(mass, (x, y), inertia)
