"""Programs, and the YAML that holds them (docs/programs.md)."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.garbage import collector_paused
from experiment_io.text import printable
from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.cell.cell_file import Cell, cell_path, parse_cell, parse_devices
from scara_control.cell.devices import NO_DEVICES, Devices
from scara_control.description.ringing import read_shaping
from scara_control.description.units import FileUnits
from scara_control.model.kinematics import ELBOW_SIDES
from scara_control.model.shapes import NOTHING, Carried
from scara_control.model.units import SI, ProgramUnits
from scara_control.programs.attachments import Attachments, embedded, flow
from scara_control.programs.correction import Correction, parse_correction
from scara_control.programs.decisions import ProgramReader, check_counters
from scara_control.programs.hand import Hand
from scara_control.programs.includes import read_includes
from scara_control.programs.places import PLACE_KEYS, Places
from scara_control.programs.steps import Step, Style, Target
from scara_control.programs.values import STYLE_KEYS, Fields, read_style
from scara_control.programs.waypoints import read_waypoints, waypoint_fields

PROGRAM_FORMAT = 1

_KEYS = (
    *("name", "source", "units", "cell", "shaping", "correction", *STYLE_KEYS, *PLACE_KEYS),
    *("tools", "tool", "elbow", "wrist", "start", "waypoints", "routines", "moves"),
)
_HOLDS_WRIST = {"keep-heading": False, "hold": True}


@dataclass(frozen=True)
class Program:
    """The first of the ``steps`` is the start."""

    name: str
    source: str
    steps: tuple[Step, ...] = field(repr=False)
    # The YAML that it was read from, with the files that it names inside it. A table has none.
    text: str = field(default="", repr=False)
    # What the reader passed over.
    notes: tuple[str, ...] = ()
    # Whether lines, arcs and jumps leave the wrist joint still, and not the tool's heading.
    holds_wrist: bool = False
    # The units in which to answer.
    units: ProgramUnits = SI
    cell: Cell = field(default=(), repr=False)
    # What the arm holds when the program is over.
    carried_at_end: Carried = field(default=NOTHING, repr=False)
    # How it is shaped against ringing, if not as the robot file says.
    shaping: float | str | None = None
    correction: Correction | None = field(default=None, repr=False)
    devices: Devices = field(default_factory=Devices, repr=False, compare=False)

    @cached_property
    def reacts(self) -> bool:
        """Whether it has instructions, so that it runs in stretches and not as one motion."""
        return any(step.instruction for step in self.steps)

    @property
    def has_times(self) -> bool:
        return self.steps[0].time is not None

    @property
    def has_yaw(self) -> bool:
        """Whether it says anything about the wrist."""
        return any(step.target.states_yaw or step.target.joints for step in self.steps)

    def to_yaml(self) -> str:
        """Return the program as text that needs no other file, and reads back to the same steps."""
        if self.text:
            return self.text
        lines = [f"name: {flow(self.name)}", "units: {angle: rad}"]
        lines += [f"elbow: {n}" for n, side in ELBOW_SIDES.items() if side == self.steps[0].elbow]
        lines += ["waypoints:", *(f"- {flow(waypoint_fields(step))}" for step in self.steps)]
        return "\n".join(lines) + "\n"


@collector_paused()
def parse_program(text: str, source: str) -> Program:
    """Read a YAML program. ``source`` names it in errors, and its files are found beside that."""
    document = parse_yaml(text, source).citing_source()
    entries = document.versioned(PROGRAM_FORMAT, _KEYS, required=())
    if ("waypoints" in entries) == ("moves" in entries):
        raise document.error("the document needs either 'waypoints' or 'moves'")
    units, attachments = FileUnits(entries.get("units")), Attachments()
    included = read_includes(entries, attachments)
    style, hand = read_style(entries, Style(), units), Hand(entries, units, included)
    tool_events = hand.change_tool(entries["tool"]) if "tool" in entries else ()
    if "moves" in entries:
        places = Places(entries, units, included)
        first, *moves = _read_moves(entries, places, style, hand, units, attachments)
    else:
        for key in {"start", "routines", *PLACE_KEYS} & entries.keys():
            raise entries[key].error(f"'{key}' goes with 'moves', not with 'waypoints'")
        first, *moves = read_waypoints(entries["waypoints"], style, hand, units)
    elbow = entries["elbow"].choice(ELBOW_SIDES) if "elbow" in entries else first.target.elbow
    steps = (dataclasses.replace(first, elbow=elbow, events=tool_events + first.events), *moves)

    holds_wrist = "wrist" in entries and entries["wrist"].choice(_HOLDS_WRIST)
    if holds_wrist and (turning := next((s for s in steps if s.target.states_yaw), None)):
        raise InputError(turning.place, "a yaw does not go with 'wrist: hold'; remove one of them")
    learnt = entries.get("correction")
    correction = parse_correction(*attachments.read(learnt)) if learnt else None
    cell = attachments.read(entries["cell"], cell_path) if "cell" in entries else None
    program = Program(
        name=printable(entries["name"].text() if "name" in entries else Path(source).stem),
        source=document.citation or source,
        steps=steps,
        text=attachments.embedded_in(text),
        holds_wrist=holds_wrist,
        units=units.named,
        cell=parse_cell(*cell) if cell else (),
        carried_at_end=hand.carried,
        shaping=read_shaping(entries.get("shaping")),
        correction=correction,
        devices=parse_devices(*cell) if cell else NO_DEVICES,
    )
    if correction:
        check_repeats(program)
    return program


def check_repeats(program: Program) -> None:
    if program.reacts:
        cause = "reacts to signals or parts, so its motion does not repeat and takes no correction"
        raise InputError(program.source, cause)


def with_correction(program: Program, text: str, source: str) -> Program:
    """Return ``program`` with the correction in ``text``, which then goes wherever it is sent."""
    check_repeats(program)
    if program.correction:
        raise InputError(source, f"{program.source} has a 'correction' already; use one of them")
    lines, entry = program.to_yaml().split("\n"), f"correction: {embedded(text, source)}"
    root = parse_yaml(program.to_yaml(), program.source).node
    line, column = root.start_mark.line, root.start_mark.column
    if lines[line][column:].startswith("{"):
        lines[line] = f"{lines[line][: column + 1]}{entry}, {lines[line][column + 1 :]}"
    else:
        lines.insert(root.end_mark.line + bool(root.end_mark.column), " " * column + entry)
    correction = parse_correction(text, source)
    return dataclasses.replace(program, text="\n".join(lines), correction=correction)


def _read_moves(
    entries: Fields,
    places: Places,
    style: Style,
    hand: Hand,
    units: FileUnits,
    attachments: Attachments,
) -> list[Step]:
    start: Entry = entries.get("start", entries["moves"])
    here = "start" not in entries or start.node.value in ("here", "Here", "HERE")
    target = Target("start") if here else places.target(start)
    first = Step("start", start.place, target, style, tool=hand.tool.offset, carried=hand.carried)
    reader = ProgramReader(first, places, hand, units, attachments)
    reader.routines = entries["routines"].mapping(None) if "routines" in entries else {}
    reader.read(entries["moves"])
    if len(reader.steps) < 2:
        reader.pause(entries["moves"].place)
    check_counters(reader.steps)
    return reader.steps
