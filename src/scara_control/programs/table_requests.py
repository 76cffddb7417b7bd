"""A table's columns that ask for something, such as a speed. Each is obeyed or refused."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

from experiment_io.errors import InputError
from experiment_io.text import parse_number, printable
from scara_control.description.units import LARGEST
from scara_control.model.kinematics import ELBOW_SIDES
from scara_control.model.load import Event, Load
from scara_control.model.units import SCALES
from scara_control.programs.steps import STOP, Step, Via
from scara_control.programs.table_header import Header, unit_of

# A title is one of these, and then perhaps a unit.
_OBEYED = {
    "speed": r"speed|velocity|vel|v(?=.*/)|feed ?rate|feed|f(?=.*/)",
    "acceleration": r"acceleration|accel|acc",
    "blend": r"blend",
    "gripper": r"gripper|grip",
    "payload": r"payload",
    "elbow": r"elbow|handedness|hand",
}
_TILT = r"tilt|roll|pitch|r ?[xy]|rot ?[xy]|q ?[xy]|[ab]|[vw]"
# A title with one of these words asks for what a table cannot say.
_REFUSED = (
    r"speed|vel|velocity|feed|feedrate|^f$|acc|accel|acceleration|decel|deceleration|jerk|override"
    r"|dwell|wait|pause|delay|blend|zone|radius|cp|grip|gripper|vacuum|suction|valve|pen|laser"
    r"|spindle|output|do ?\d*|action|command|payload|load|mass|elbow|hand|config|configuration"
    r"|tool|frame|local|motion|move|mode|interpolation|geschwindigkeit|vitesse|velocidad|greifer"
)
# Logs and plans have the rates of single axes and joints. They follow from the rows.
_RESULTS = r"(x|y|z|yaw|j\d) .*|.* (x|y|z|yaw|j\d)( .*)?|(q|v|a|tau) \w[\w ]*"
_SIDES = {word: side for name, side in ELBOW_SIDES.items() for word in (name, name[0], f"{name}y")}

Column = list[str]


def apply_requests(
    steps: Sequence[Step], rows: Sequence[Sequence[str]], header: Header
) -> tuple[list[Step], list[str]]:
    """Return ``steps`` with what their ``rows`` ask for, and the titles of the other columns."""
    steps, unused = list(steps), []
    titles: dict[str, str] = {}
    for index, title in header.extras.items():
        column = ["".join(cells[index : index + 1]) for cells in rows]
        key, unit = _request(title)
        if key is None or not any(column):
            _check_asks_nothing(title, column, steps)
            unused.append(title)
        elif titles.setdefault(key, title) is not title:
            raise InputError(steps[0].place, f"'{titles[key]}' and '{title}' both give the {key}")
        elif key == "elbow":
            steps[0] = dataclasses.replace(steps[0], elbow=_elbow(column, steps))
        elif key in ("gripper", "payload"):
            steps = _with_events(key, unit, column, steps)
        else:
            setting, scale = _setting(key, title, unit, header, steps[0].place)
            steps = _with_style(setting, scale, column, steps)
    return [_stopping(step) if step.events else step for step in steps], unused


def number_columns(header: Header) -> list[int]:
    words = (None, "gripper", "elbow")
    return [index for index, title in header.extras.items() if _request(title)[0] not in words]


def _stopping(step: Step) -> Step:
    return dataclasses.replace(step, style=dataclasses.replace(step.style, via=STOP))


def _request(title: str) -> tuple[str | None, str]:
    """Return what a title such as ``Speed [mm/s]`` asks for, and its unit."""
    text = title[:80].lower().replace("_", " ")
    for key, names in _OBEYED.items():
        unit = r"\s*[\[(](.*)[\])]|[\s/]+(?:in )?(%|kg|(?:mm|cm|m|in|ipm)\b.*)|(%)"
        if match := re.fullmatch(rf"(?:(?:tcp|tool|path|max) )?(?:{names})(?:{unit})?", text):
            return key, (match[1] or match[2] or match[3] or "").strip()
    return None, ""


def _check_asks_nothing(title: str, column: Column, steps: Sequence[Step]) -> None:
    words = re.sub(r"[\W_]+", " ", re.sub(r"[\[(].*", "", title[:80].lower())).strip()
    tilts = re.fullmatch(rf"(?:tool |tcp )?(?:{_TILT})(?: angle)?(?: deg| rad)?", words)
    if not tilts and (re.fullmatch(_RESULTS, words) or not re.search(rf"\b({_REFUSED})\b", words)):
        return
    for cell, step in zip(column, steps, strict=True):
        # A tool that points down is written as a roll or pitch of half a turn.
        level = tilts and re.fullmatch(r"[+-]?(180([.,]0*)?|3[.,]14\d*)", cell)
        if level and cell.lstrip("+-") == column[0].lstrip("+-"):
            continue
        if not re.fullmatch(r"[+-]?0*[.,]?0*", cell):
            cause = "a SCARA cannot tilt its tool" if tilts else "a table cannot ask for that"
            raise InputError(
                step.place,
                f"'{printable(title)}' is '{printable(cell)}', but {cause}; remove the column"
                + (", or write a YAML program" * (not tilts)),
            )


def _setting(key: str, title: str, unit: str, header: Header, place: str) -> tuple[str, float]:
    """Return the key of a `Style` that a column sets, and the factor of its unit."""
    if unit == "%" and key == "speed":
        return "speed_share", 100.0
    per = {"speed": "/s", "acceleration": "/s²", "blend": ""}[key]
    if not unit and not title.lower().startswith("f"):
        return key, header.scales.get("x", 1.0)
    length, _, time = re.sub(r" per | ", "/", unit.replace(" / ", "/"), count=1).partition("/")
    squared = re.search(r"\^?[2²]$", time)
    time = unit_of(time[: squared.start()] if squared else time)
    lengths, times = SCALES["length"], SCALES["time"] if per else {"": 1.0}
    if unit_of(length) not in lengths or time not in times or bool(squared) != ("²" in per):
        raise InputError(place, f"state the unit of '{printable(title)}', as in '{key} [mm{per}]'")
    return key, lengths[unit_of(length)] / times[time] ** (2 if squared else 1)


def _number(cell: str, place: str, key: str) -> float:
    return parse_number(cell.replace(",", "."), place, key)


def _with_style(key: str, scale: float, column: Column, steps: Sequence[Step]) -> list[Step]:
    """A row's value is for the move that ends there. An empty cell keeps the value above."""
    result = []
    change: dict[str, Any] = {}
    for cell, step in zip(column, steps, strict=True):
        if cell:
            value = _number(cell, step.place, key) / scale
            least, most = (0.001, 1.0) if key == "speed_share" else (1e-9, LARGEST)
            if key == "blend" and 0 <= value <= most:
                change = {"via": Via(key, value) if value else STOP}
            elif least <= value <= most:
                change = {key: value}
            elif value or step.kind != "start":
                raise InputError(step.place, f"the {key.partition('_')[0]} {cell} is out of range")
        result.append(dataclasses.replace(step, style=dataclasses.replace(step.style, **change)))
    return result


def _with_events(key: str, unit: str, column: Column, steps: Sequence[Step]) -> list[Step]:
    """The column holds a state, so there is an event at each row in which it changes."""
    if key == "payload" and unit not in ("", "kg"):
        raise InputError(steps[0].place, f"the payload must be in kg, not in '{printable(unit)}'")
    result, state = [], ""
    for cell, step in zip(column, steps, strict=True):
        events = step.events
        if cell and cell != state:
            state, event = cell, events[0] if events else Event(0.0)
            if key == "gripper":
                events = (dataclasses.replace(event, gripper=printable(cell)),)
            elif 0 <= (mass := _number(cell, step.place, key)) <= LARGEST:
                events = (dataclasses.replace(event, load=Load(mass), assumed=Load(mass)),)
            else:
                raise InputError(step.place, f"the payload {cell} is out of range")
        result.append(dataclasses.replace(step, events=events))
    return result


def _elbow(column: Column, steps: Sequence[Step]) -> float:
    sides = set()
    for cell, step in zip(column, steps, strict=True):
        if not cell:
            continue
        if (side := _SIDES.get(cell.lower().removeprefix("/"))) is None:
            raise InputError(
                step.place, f"the elbow must be left or right, not '{printable(cell)}'"
            )
        sides.add(side)
        if len(sides) > 1:
            cause = "a table's lines cannot change the elbow's side"
            raise InputError(step.place, f"{cause}; write a YAML program with a 'joint' move")
    return sides.pop()
