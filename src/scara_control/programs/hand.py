"""What the arm holds as a program goes on: its tool and its part, with their masses and shapes."""

from collections.abc import Sequence
from typing import NamedTuple

from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.description.shapes import read_shapes
from scara_control.description.units import AXES, FileUnits, bounded
from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Event, Load
from scara_control.model.shapes import Carried, Shape
from scara_control.programs.includes import Included
from scara_control.programs.places import named_entries
from scara_control.programs.values import Fields

EVENT_KEYS = ("gripper", "payload")
_LOAD_KEYS = ("mass", "centre", "inertia")


class Tool(NamedTuple):
    """``offset`` is the pose of its point. That and the ``shapes`` are from the tool link."""

    offset: Vector = REST
    load: Load | None = None
    shapes: tuple[Shape, ...] | None = None


class Hand:
    """Reads a program's ``tools``, and follows its changes of tool and payload."""

    def __init__(
        self, entries: Fields, units: FileUnits, included: Sequence[Included] = ()
    ) -> None:
        self._units = units
        self.tools = {"none": Tool(shapes=())}
        for file in included:
            named_entries(file.sections, "tools", *self.tools)
            self.tools |= Hand(file.sections, file.units).tools
        for name, entry in named_entries(entries, "tools", *self.tools):
            fields = entry.mapping((*AXES, *_LOAD_KEYS, "shape"))
            weighs = any(key in fields for key in _LOAD_KEYS)
            load = self._load(entry, *AXES, "shape") if weighs else None
            stated = fields.get("shape")
            is_held = (
                stated and not (stated.is_mapping or stated.is_list) and stated.text() == "held"
            )
            shapes = None if is_held else self._shapes(fields)
            self.tools[name] = Tool(units.offset(fields), load, shapes)
        self.tool = Tool()
        self._payload = self._assumed = Load(0.0)
        self._part: tuple[Shape, ...] | None = None
        self._part_frame = REST

    @property
    def carried(self) -> Carried:
        return Carried(self.tool.shapes, self._part, self._part_frame)

    def change_tool(self, entry: Entry) -> tuple[Event, ...]:
        """Return the change of load that follows, if either tool has a mass."""
        before, self.tool = self.tool, entry.choice(self.tools)
        return (Event(0.0, None, *self._loads()),) if before.load or self.tool.load else ()

    def events(self, fields: Fields) -> tuple[Event, ...]:
        """Return the event that ``fields`` state, if they do, and take on its payload."""
        gripper = None
        if entry := fields.get("gripper"):
            gripper = printable(entry.text())
            if not gripper:
                raise entry.error("gripper needs a word to publish, such as open or close")
        if not (entry := fields.get("payload")):
            return (Event(0.0, gripper),) if gripper else ()
        self._payload = self._assumed = self._load(entry, "assumed", "shape")
        more = entry.mapping((*_LOAD_KEYS, "assumed", "shape")) if entry.is_mapping else {}
        if "assumed" in more:
            self._assumed = self._load(more["assumed"])
        self._part, self._part_frame = self._shapes(more), self.tool.offset
        return (Event(0.0, gripper, *self._loads()),)

    def _loads(self) -> tuple[Load, Load]:
        return _combined(self.tool.load, self._payload), _combined(self.tool.load, self._assumed)

    def _shapes(self, fields: Fields) -> tuple[Shape, ...]:
        return read_shapes(fields["shape"], self._units) if "shape" in fields else ()

    def _load(self, entry: Entry, *others: str) -> Load:
        fields = entry.mapping((*_LOAD_KEYS, *others), ["mass"]) if entry.is_mapping else {}
        mass, inertia = (
            bounded(item, item.non_negative()) if item else 0.0
            for item in (fields.get("mass", entry), fields.get("inertia"))
        )
        if "centre" not in fields:
            return Load(mass, None, inertia)
        fields["centre"].numbers(2)
        x, y = (self._units.si(item, "length") for item in fields["centre"].items())
        return Load(mass, (x, y), inertia)


def _combined(tool: Load | None, part: Load) -> Load:
    """Add two loads by the parallel axis theorem."""
    if tool is None:
        return part
    mass, inertia = tool.mass + part.mass, tool.inertia + part.inertia
    if not mass or (tool.centre is None and part.centre is None):
        return Load(mass, None, inertia)
    first, second = (complex(*(load.centre or (0.0, 0.0))) for load in (tool, part))
    centre = (tool.mass * first + part.mass * second) / mass
    inertia += tool.mass * part.mass / mass * abs(first - second) ** 2
    return Load(mass, (centre.real, centre.imag), inertia)
