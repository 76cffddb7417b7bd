"""The ``moves`` of a YAML program, with repeats, pallets and toolpaths written out."""

import dataclasses
import math
from typing import Any

from experiment_io.errors import InputError
from experiment_io.yaml_document import MAX_DEPTH, Entry
from scara_control.description.units import FileUnits, bounded
from scara_control.model.kinematics import ELBOW_SIDES, REST
from scara_control.model.load import Event
from scara_control.programs.attachments import Attachments
from scara_control.programs.gcode import DEFAULT_BLEND, GcodeReader
from scara_control.programs.hand import EVENT_KEYS, Hand
from scara_control.programs.logic import read_outputs
from scara_control.programs.places import Places
from scara_control.programs.steps import MAX_STEPS, STOP, Step, Style, Target
from scara_control.programs.values import (
    RATES,
    STYLE_KEYS,
    VIA_KEYS,
    Fields,
    read_style,
    whole_number,
)

_SIGNAL_KEYS = ("set", "until", "remember", "else")
_MOVE_KEYS = (*STYLE_KEYS, *EVENT_KEYS, *_SIGNAL_KEYS, "duration")
_JOINT_KEYS = (*(key for key in _MOVE_KEYS if key not in RATES), "speed", "elbow")
# Each kind of item, by the key that names it, and the other keys that it takes.
_ITEMS = {
    "line": (*_MOVE_KEYS, "otherwise"),
    "arc": (*_MOVE_KEYS, "through"),
    "circle": (*_MOVE_KEYS, "angle", "rise"),
    "joint": _JOINT_KEYS,
    "travel": _JOINT_KEYS,
    "jump": (*STYLE_KEYS, *EVENT_KEYS, *_SIGNAL_KEYS, "lift", "top", "clear", "cross", "elbow"),
    "toolpath": (*STYLE_KEYS, "frame", "dwell_unit"),
    "dwell": (),
    "repeat": ("moves",),
    "for_each": ("moves", "from"),
    "wait": ("timeout", "else"),
    "if": ("then", "else"),
    "while": ("moves",),
    "retry": ("moves", "until", "else"),
    "track": ("moves", "timeout", "else"),
    "call": (),
    "count": (),
    "reset": (),
    "fail": (),
    "tool": (),
    "gripper": ("payload", "set"),
    "payload": ("set",),
    "set": (),
}
_NEEDS = {"arc": ("through",), "if": ("then",), "retry": ("moves", "until")}
_NEEDS |= dict.fromkeys(("repeat", "for_each", "while", "track"), ("moves",))
_ALL_KEYS = (*dict.fromkeys(k for kind, keys in _ITEMS.items() for k in (kind, *keys)), "source")
# The controller reads the events of a moment between two ticks.
_MOST_EVENTS = 8
_MOST_TURNS = 100


class MoveReader:
    """Reads items into ``steps``, which begin with the start."""

    def __init__(
        self, start: Step, places: Places, hand: Hand, units: FileUnits, attachments: Attachments
    ) -> None:
        self.steps = [start]
        self._places, self._hand, self._units, self._attachments = places, hand, units, attachments
        self._style = start.style
        self._states_via = False
        self._count = 0
        # An item inside a repeat is taken apart only once.
        self._fields: dict[int, tuple[str, Fields]] = {}

    def read(self, moves: Entry, depth: int = 0) -> None:
        items = moves.items()
        if not items or depth > MAX_DEPTH:
            raise moves.error("moves is nested too deeply" if items else "moves is empty")
        for item in map(Entry.citing_source, items):
            self._count += 1
            _check_count(item.place, self._count)
            if id(item.node) not in self._fields:
                self._fields[id(item.node)] = _kind_and_fields(item)
            self._item(item.place, *self._fields[id(item.node)], depth)

    def _item(self, place: str, kind: str, fields: Fields, depth: int) -> None:
        entry, places, move = fields[kind], self._places, None
        if kind == "repeat":
            for left in reversed(range(whole_number(entry))):
                before = self._count
                self.read(fields["moves"], depth + 1)
                _check_count(entry.place, self._count + left * (self._count - before))
        elif kind == "for_each":
            pallet = entry.choice(places.pallets, "pallet")
            name = next(n for n, p in places.pallets.items() if p is pallet)
            outer = places.points.get(name)
            first = whole_number(fields["from"], len(pallet)) if "from" in fields else 1
            for index in range(first - 1, len(pallet)):
                places.points[name] = pallet.cell(index)
                self.read(fields["moves"], depth + 1)
            places.points.pop(name, None)
            places.points |= {name: outer} if outer else {}
        elif kind == "tool":
            self._stop()
            self._add_events(self._hand.change_tool(entry), place)
        elif kind == "dwell":
            seconds = bounded(entry, entry.non_negative())
            self._add(self._step(kind, place, Target(), Style(), duration=seconds))
        elif kind == "toolpath":
            self._toolpath(place, fields)
        elif kind not in (*EVENT_KEYS, "set"):
            move = len(self.steps)
            self._add(self._move(place, kind, fields))
            self._states_via = any(key in fields for key in VIA_KEYS)
        if any(key in fields for key in (*EVENT_KEYS, "set")):
            self._add_events(self._events(fields, move), place)

    def _events(self, fields: Fields, move: int | None) -> tuple[Event, ...]:
        """Return the event at an item's end. The step ``move`` gets what is set on the way."""
        outputs, triggers = (
            read_outputs(fields["set"], self._units) if "set" in fields else ((), ())
        )
        if triggers:
            if move is None:
                raise fields["set"].error("'after' and 'before' are for a 'set' on a move")
            self.steps[move] = dataclasses.replace(self.steps[move], triggers=triggers)
        if self.steps[-1].instruction and (outputs or fields.keys() & EVENT_KEYS):
            self.pause(self.steps[-1].place)
        events = self._hand.events(fields)
        if not outputs:
            return events
        return (dataclasses.replace(events[0] if events else Event(0.0), outputs=outputs),)

    def pause(self, place: str) -> None:
        """Add a step of no duration, for events that follow no move."""
        self._add(self._step("dwell", place, Target(), Style(), duration=0.0))

    def _add(self, step: Step) -> None:
        if step.kind == "dwell":
            self._stop()
            step = dataclasses.replace(step, style=Style(allow=self.steps[-1].style.allow))
        self.steps.append(step)

    def _stop(self) -> None:
        last = self.steps[-1]
        self.steps[-1] = dataclasses.replace(last, style=dataclasses.replace(last.style, via=STOP))

    def _add_events(self, events: tuple[Event, ...], place: str) -> None:
        if not events:
            return
        if self.steps[-1].instruction:
            self.pause(place)
        if len(self.steps[-1].events) >= _MOST_EVENTS:
            raise InputError(place, f"at most {_MOST_EVENTS} events may happen at one point")
        if not self._states_via:
            self._stop()
        self.steps[-1] = dataclasses.replace(self.steps[-1], events=self.steps[-1].events + events)

    def _step(self, kind: str, place: str, target: Target, style: Style, **more: Any) -> Step:
        hand = self._hand
        return Step(kind, place, target, style, tool=hand.tool.offset, carried=hand.carried, **more)

    def _move(self, place: str, kind: str, fields: Fields) -> Step:
        units, target = self._units, self._places.target(fields[kind])
        more: dict[str, Any] = {"elbow": target.elbow}
        if entry := fields.get("duration"):
            more["duration"] = bounded(entry, entry.positive())
        if "elbow" in fields:
            if target.joints:
                raise fields["elbow"].error("joint values fix the elbow already")
            more["elbow"] = fields["elbow"].choice(ELBOW_SIDES)
        if "otherwise" in fields:
            more["or_joint"] = fields["otherwise"].choice({"joint": True})
        if kind == "arc":
            more["through"] = self._places.target(fields["through"])
        elif kind == "circle":
            angle = units.angle(fields["angle"]) if "angle" in fields else math.tau
            if not 0 < abs(angle) <= _MOST_TURNS * math.tau:
                raise fields["angle"].error(f"angle must not be 0, or over {_MOST_TURNS} turns")
            rise = units.si(fields["rise"], "length") if "rise" in fields else 0.0
            more |= {"centre": target, "angle": angle, "lift": rise, "elbow": None}
            kind, target = "arc", Target()
        elif kind == "jump":
            more |= _arch(fields, units)
        return self._step(kind, place, target, read_style(fields, self._style, units), **more)

    def _toolpath(self, place: str, fields: Fields) -> None:
        frame = fields["frame"].choice(self._places.frames) if "frame" in fields else REST
        if frame is None:
            raise fields["frame"].error("a toolpath needs a frame that does not move")
        unit = (
            fields["dwell_unit"].choice({"s": 1.0, "ms": 1e-3}) if "dwell_unit" in fields else None
        )
        style = self._style
        if style.via == STOP:
            style = dataclasses.replace(style, via=DEFAULT_BLEND)
        template = self._step("line", place, Target(), read_style(fields, style, self._units))
        self._stop()
        self._states_via, before = False, len(self.steps)
        text, source = self._attachments.read(fields["toolpath"])
        for item in GcodeReader(template, frame, unit).read(text, source):
            self._count += 1
            _check_count(source, self._count)
            if isinstance(item, Step):
                self._add(item)
            else:
                self._add_events((item,), self.steps[-1].place)
        if len(self.steps) == before:
            raise InputError(source, "has no move")
        self._stop()


def _arch(fields: Fields, units: FileUnits) -> dict[str, Any]:
    """Return the values of a jump."""
    if ("lift" in fields) == ("top" in fields):
        raise fields["jump"].error("a jump needs 'lift' or 'top', and not both")
    cross_joint = "cross" in fields and fields["cross"].choice({"line": False, "joint": True})
    if "elbow" in fields and not cross_joint:
        raise fields["elbow"].error("only a jump with 'cross: joint' can choose the elbow")
    lift = units.size(fields["lift"]) if "lift" in fields else 0.0
    top = units.si(fields["top"], "length") if "top" in fields else None
    if "clear" not in fields and top is not None:
        raise fields["top"].error("with 'top', give 'clear' too: the distance that stays vertical")
    clear = [lift / 2]
    if entry := fields.get("clear"):
        clear = [units.distance(item) for item in entry.one_or_more()]
        if len(clear) not in (1, 2):
            raise entry.error("clear must be a distance, or two: [leaving, arriving]")
        # The lower end has more room than the lift, so only one of the two must fit it.
        if top is None and min(clear) > lift:
            raise entry.error("clear must not be more than lift")
    values = {"lift": lift, "top": top, "cross_joint": cross_joint}
    return values | {"clear": clear[0], "clear_end": clear[-1]}


def _check_count(place: str, count: int) -> None:
    if count > MAX_STEPS:
        raise InputError(place, f"this passes the limit of {MAX_STEPS:,} moves, repeats included")


def _kind_and_fields(item: Entry) -> tuple[str, Fields]:
    fields = item.mapping(_ALL_KEYS)
    kind = next((kind for kind in _ITEMS if kind in fields), None)
    if kind is None:
        raise item.error(f"{item.name} needs one of: {', '.join(_ITEMS)}")
    for key, entry in fields.items():
        if key not in (kind, "source", *_ITEMS[kind]):
            hint = "; begin another item with '-'" if key in _ITEMS else ""
            raise entry.error(f"'{key}' does not go with '{kind}'{hint}")
    return kind, item.mapping(_ALL_KEYS, _NEEDS.get(kind, ()))
