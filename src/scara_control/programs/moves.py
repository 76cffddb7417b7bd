"""The ``moves`` of a YAML program, with repeats and pallets written out."""

import dataclasses
import math
from typing import Any

from experiment_io.yaml_document import MAX_DEPTH, Entry
from scara_control.model.load import Event
from scara_control.programs.places import Places, whole_number
from scara_control.programs.steps import MAX_STEPS, STOP, Step, Style, Target
from scara_control.programs.values import (
    ELBOWS,
    EVENT_KEYS,
    RATES,
    STYLE_KEYS,
    VIA_KEYS,
    Fields,
    Units,
    bounded,
    choose,
    read_events,
    read_style,
)

_MOVE_KEYS = (*STYLE_KEYS, *EVENT_KEYS, "duration")
# Each kind of item, by the key that names it, and the other keys that it takes.
_ITEMS = {
    "line": (*_MOVE_KEYS, "otherwise"),
    "arc": (*_MOVE_KEYS, "through"),
    "circle": (*_MOVE_KEYS, "angle", "rise"),
    "joint": (*(key for key in _MOVE_KEYS if key not in RATES), "elbow"),
    "jump": (*STYLE_KEYS, *EVENT_KEYS, "lift", "clear"),
    "dwell": (),
    "repeat": ("moves",),
    "for_each": ("moves",),
    "tool": (),
    "gripper": ("payload",),
    "payload": (),
}
_NEEDS = {"arc": ["through"], "jump": ["lift"], "repeat": ["moves"], "for_each": ["moves"]}
_ALL_KEYS = tuple(dict.fromkeys(key for kind, keys in _ITEMS.items() for key in (kind, *keys)))
# The controller reads the events of a moment between two ticks.
_MOST_EVENTS = 8
_MOST_TURNS = 100


class MoveReader:
    """Reads items into ``steps``, which begin with the start."""

    def __init__(self, start: Step, places: Places, units: Units) -> None:
        self.steps = [start]
        self._places, self._units, self._style = places, units, start.style
        self._tool = start.tool
        self._states_via = False
        self._count = 0
        self._fields: dict[int, tuple[str, Fields]] = {}

    def read(self, moves: Entry, depth: int = 0) -> None:
        items = moves.items()
        if not items or depth > MAX_DEPTH:
            raise moves.error("moves is nested too deeply" if items else "moves is empty")
        for item in items:
            self._count += 1
            _check_count(item, self._count)
            if id(item.node) not in self._fields:
                self._fields[id(item.node)] = _kind_and_fields(item)
            self._item(item.place, *self._fields[id(item.node)], depth)

    def _item(self, place: str, kind: str, fields: Fields, depth: int) -> None:
        entry, places = fields[kind], self._places
        if kind == "repeat":
            for left in reversed(range(whole_number(entry))):
                before = self._count
                self.read(fields["moves"], depth + 1)
                _check_count(entry, self._count + left * (self._count - before))
        elif kind == "for_each":
            pallet = choose(entry, places.pallets, "pallet")
            name, outer = next(n for n, p in places.pallets.items() if p is pallet), places.points
            for index in range(len(pallet)):
                places.points = outer | {name: pallet.cell(index)}
                self.read(fields["moves"], depth + 1)
            places.points = outer
        elif kind == "tool":
            self._tool = choose(entry, places.tools)
            self._amend(stop=True)
        elif kind == "dwell":
            self._amend(stop=True)
            seconds = bounded(entry, entry.non_negative())
            self.steps.append(Step(kind, place, Target(), Style(), seconds, tool=self._tool))
        elif kind not in EVENT_KEYS:
            self.steps.append(self._move(place, kind, fields))
            self._states_via = any(key in fields for key in VIA_KEYS)
        if events := read_events(fields, self._units):
            if len(self.steps[-1].events) >= _MOST_EVENTS:
                raise entry.error(f"at most {_MOST_EVENTS} events may happen at one point")
            self._amend(stop=not self._states_via, events=events)

    def _amend(self, stop: bool, events: tuple[Event, ...] = ()) -> None:
        last = self.steps[-1]
        style = dataclasses.replace(last.style, via=STOP) if stop else last.style
        self.steps[-1] = dataclasses.replace(last, style=style, events=last.events + events)

    def _move(self, place: str, kind: str, fields: Fields) -> Step:
        units, target = self._units, self._places.target(fields[kind])
        more: dict[str, Any] = {"tool": self._tool}
        if entry := fields.get("duration"):
            more["duration"] = bounded(entry, entry.positive())
        if "elbow" in fields:
            if target.joints:
                raise fields["elbow"].error("joint values fix the elbow already")
            more["elbow"] = choose(fields["elbow"], ELBOWS)
        if "otherwise" in fields:
            more["or_joint"] = choose(fields["otherwise"], {"joint": True})
        if kind == "arc":
            more["through"] = self._places.target(fields["through"])
        elif kind == "circle":
            angle = units.angle(fields["angle"]) if "angle" in fields else math.tau
            if not 0 < abs(angle) <= _MOST_TURNS * math.tau:
                raise fields["angle"].error(f"angle must not be 0, or over {_MOST_TURNS} turns")
            rise = units.si(fields["rise"], "length") if "rise" in fields else 0.0
            more |= {"centre": target, "angle": angle, "lift": rise}
            kind, target = "arc", Target()
        elif kind == "jump":
            fields["lift"].positive()
            lift = units.distance(fields["lift"])
            clear = units.distance(fields["clear"]) if "clear" in fields else lift / 2
            if clear > lift:
                raise fields["clear"].error("clear must not be more than lift")
            more |= {"lift": lift, "clear": clear}
        return Step(kind, place, target, read_style(fields, self._style, units), **more)


def _check_count(item: Entry, count: int) -> None:
    if count > MAX_STEPS:
        raise item.error(f"this passes the limit of {MAX_STEPS:,} moves, repeats included")


def _kind_and_fields(item: Entry) -> tuple[str, Fields]:
    fields = item.mapping(_ALL_KEYS)
    kind = next((kind for kind in _ITEMS if kind in fields), None)
    if kind is None:
        raise item.error(f"{item.name} needs one of: {', '.join(_ITEMS)}")
    for key, entry in fields.items():
        if key != kind and key not in _ITEMS[kind]:
            hint = "; begin another item with '-'" if key in _ITEMS else ""
            raise entry.error(f"'{key}' does not go with '{kind}'{hint}")
    return kind, item.mapping(_ALL_KEYS, _NEEDS.get(kind, ()))
