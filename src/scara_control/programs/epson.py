"""The point files of Epson RC+ (``.pts``), in mm and degrees from the robot's own frame."""

import math
import re

from experiment_io.errors import InputError
from experiment_io.text import parse_number, printable
from scara_control.description.units import LARGEST
from scara_control.model.kinematics import ELBOW_SIDES
from scara_control.programs.steps import Target

_COORDINATES = ("rX", "rY", "rZ", "rU")
_HANDS = {1.0: ELBOW_SIDES["right"], 2.0: ELBOW_SIDES["left"]}
# Keys that say nothing about a SCARA's pose. The two flags belong to arms of six axes.
_PASSED_OVER = {"sDescription", "bSimVisible", "nElbow", "nWrist"}
# Keys that must be 0, and what another value would ask for.
_UNSUPPORTED = {
    **dict.fromkeys(("rV", "rW"), "a tilted tool"),
    **dict.fromkeys(("rR", "rS", "rT"), "a further axis"),
    **dict.fromkeys(("nJ1Flag", "nJ2Flag", "nJ4Flag", "nJ6Flag"), "a further turn of a joint"),
    **dict.fromkeys(("rJ1Angle", "rJ4Angle"), "a joint's angle at a singularity"),
    "nLocal": "a local frame, which the file does not hold",
}
_NUMBERS = {"nNumber", "nUndefined", "nHand", *_COORDINATES, *_UNSUPPORTED}
_HEADER = re.compile(r"ENVT\d+,.*|(sVersion|[nb]Display\w+|nNumberOf\w+)\s*=\s*(.*)")

Fields = dict[str, tuple[str, str]]
"""A point's values as text, each with its file and line."""


def parse_points(text: str, source: str) -> list[tuple[str, Target]]:
    """Return the points that were taught, each after its file and line."""
    blocks: list[tuple[str, Fields]] = []
    header: Fields = {}
    fields: Fields | None = None
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        place = f"{source}, line {number}"
        key, _, value = (part.strip() for part in line.partition("="))
        if fields is None and re.fullmatch(r"Point\d+\s*\{", line):
            blocks.append((place, fields := {}))
        elif fields is None and _HEADER.fullmatch(line):
            header[key] = (value, place)
        elif fields is not None and line == "}":
            fields = None
        elif fields is not None and key in {"sLabel", *_NUMBERS, *_PASSED_OVER} - fields.keys():
            fields[key] = (value, place)
        elif line:
            raise InputError(
                place, f"'{printable(line[:40])}' does not belong in a point file here"
            )
    if fields is not None:
        raise InputError(blocks[-1][0], "the file ends inside this point")
    count = header.get("nNumberOfPoints")
    if count and parse_number(*count, "nNumberOfPoints") != len(blocks):
        raise InputError(count[1], f"the file has {len(blocks)} points, not {count[0]}")
    points = [(place, point) for place, block in blocks if (point := _point(block, place))]
    if not points:
        raise InputError(source, "has no point that was taught")
    return points


def _point(fields: Fields, place: str) -> Target | None:
    values = {key: parse_number(*fields[key], key) for key in _NUMBERS & fields.keys()}
    if missing := [key for key in ("nNumber", *_COORDINATES) if key not in values]:
        raise InputError(place, f"the point needs {missing[0]}")
    # The lowest four bits mark x, y, z and u as not taught.
    undefined = int(values.get("nUndefined", 0)) & 0b1111
    if undefined == 0b1111:
        return None
    if undefined:
        raise InputError(fields["nUndefined"][1], "some of x, y, z and u were not taught")
    for key, meaning in _UNSUPPORTED.items():
        if values.get(key):
            raise InputError(fields[key][1], f"{key} must be 0; this asks for {meaning}")
    if values.get("nHand", 1) not in _HANDS:
        raise InputError(fields["nHand"][1], "nHand must be 1 (Righty) or 2 (Lefty)")
    x, y, z, yaw = pose = [values[key] for key in _COORDINATES]
    if max(map(abs, pose)) > LARGEST:
        raise InputError(place, f"a coordinate is larger than {LARGEST:g}")
    label = printable(fields.get("sLabel", ("", ""))[0].strip('"')) or f"P{values['nNumber']:g}"
    elbow = _HANDS[values["nHand"]] if "nHand" in values else None
    return Target(label, (x / 1000, y / 1000, z / 1000, math.radians(yaw)), elbow=elbow)
