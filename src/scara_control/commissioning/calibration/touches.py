"""A table of touches: the joints' readings, and the point that the tool was on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError
from experiment_io.text import parse_number, printable
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot
from scara_control.model.units import SCALES
from scara_control.programs.table_header import column_of, is_unit_row, unit_of
from scara_control.programs.table_rows import split_table

_MOST_TOUCHES = 2000
_JOINT_TITLE = re.compile(r"[#\s]*q\.(.+?)\s*(?:[\[(](.*)[\])])?", re.IGNORECASE)
# A reading may leave a joint's range by this fraction of it before it is taken for a mistake.
_RANGE_MARGIN = 0.1


@dataclass(frozen=True)
class Touches:
    """A row for each touch. ``q`` is by role, and ``measured`` is x, y, z and yaw, or NaN.

    Touches of a point that nobody measured have that point's name in ``points``.
    """

    source: str
    places: Sequence[str]
    q: Array
    measured: Array
    points: Sequence[str]

    @property
    def known(self) -> Array:
        return np.asarray(np.isfinite(self.measured[:, 0]))


def parse_touches(text: str, source: str, robot: Robot) -> Touches:
    joints = [f"q.{name}" for name in robot.role_names]
    example = ",".join([*(f"q.{name}" for name in robot.joint_names), "x", "y", "z"])
    delimiter, (place, titles), lines = split_table(text, source, _count_joints, f"'{example}'")
    # Neither a point named #1 nor a spreadsheet's #N/A is a comment.
    comment = r"#(\s|$)" if column_of(titles[0])[0] == "name" else r"#(?![A-Z#])"
    body = [(at, row) for at, row in lines if row != titles and not re.match(comment, row[0])]
    units = body.pop(0)[1] if body and is_unit_row(body[0][1]) else []
    columns, scales = _read_header(titles, units, place, robot)
    if not 2 <= len(body) <= _MOST_TOUCHES:
        raise InputError(source, f"needs from 2 to {_MOST_TOUCHES} touches, but has {len(body)}")
    rows, points = [], []
    for at, cells in body:
        if any(cells[len(titles) :]):
            raise InputError(at, f"has {len(cells)} cells, but the header has {len(titles)}")
        texts = {key: "".join(cells[index : index + 1]) for key, index in columns.items()}
        is_known = any(texts.get(axis) for axis in "xyz")
        wanted = [*joints, *("xyz" if is_known else ""), *(["yaw"] if texts.get("yaw") else [])]
        plain = {k: t if delimiter == "," else t.replace(",", ".") for k, t in texts.items()}
        values = {key: parse_number(plain[key], at, key) / scales[key] for key in wanted}
        rows.append([values.get(key, np.nan) for key in (*joints, "x", "y", "z", "yaw")])
        points.append("" if is_known else printable(texts.get("name", "")) or "the point")
    q, measured = np.hsplit(np.array(rows), [len(joints)])
    touches = Touches(source, [at for at, _ in body], q, measured, points)
    _check(touches, robot)
    return touches


def _count_joints(cells: Sequence[str]) -> int:
    return sum(_JOINT_TITLE.fullmatch(cell[:200]) is not None for cell in cells)


def _read_header(
    titles: Sequence[str], units: Sequence[str], place: str, robot: Robot
) -> tuple[dict[str, int], dict[str, float]]:
    """Return each column's index, and how many of its units make one SI unit."""
    quantities = dict.fromkeys("xyz", "length") | {"yaw": "angle"}
    for joint in robot.joints[: len(robot.role_names)]:
        quantities[f"q.{joint.name}"] = "length" if joint.prismatic else "angle"
    folded = {key.lower(): key for key in quantities}
    columns: dict[str, int] = {}
    scales: dict[str, float] = {}
    for index, title in enumerate(titles):
        key, unit = column_of(title)
        if joint_title := _JOINT_TITLE.fullmatch(title[:200]):
            key, unit = f"q.{joint_title[1]}", unit_of(joint_title[2] or "")
            key = key if key in quantities else folded.get(key.lower())
        if key is None or key == "t" or (key == "name" and key in columns):
            continue
        if key in columns:
            raise InputError(place, f"the column {key} is there twice")
        columns[key] = index
        unit = unit or unit_of("".join(units[index : index + 1]))
        known = SCALES[quantities[key]] if key in quantities else {}
        if unit and known and unit not in known:
            raise InputError(
                place, f"{key} cannot be in '{printable(unit)}'; use {' or '.join(known)}"
            )
        scales[key] = known.get(unit, 1.0)
    needed = [key for key in quantities if key.startswith("q.")]
    needed += "xyz" if columns.keys() & set("xyz") else ""
    if missing := [key for key in needed if key not in columns]:
        hint = "; is --robot right?" if missing[0].startswith("q.") else ""
        raise InputError(place, f"needs the column '{missing[0]}'{hint}")
    return columns, scales


def _check(touches: Touches, robot: Robot) -> None:
    for joint, q in zip(robot.joints, touches.q.T, strict=False):
        margin = _RANGE_MARGIN * (joint.upper - joint.lower)
        for row in np.flatnonzero((q < joint.lower - margin) | (q > joint.upper + margin))[:1]:
            unit = "mm" if joint.prismatic else "deg"
            cause = f"{joint.name} is at {q[row]:.4g} {joint.unit}, far outside its range"
            raise InputError(
                touches.places[row], f"{cause}; state a unit as in 'q.{joint.name} [{unit}]'"
            )
    for place, point in zip(touches.places, touches.points, strict=True):
        if point and touches.points.count(point) < 2:
            cause = f"'{point}' has no x, y and z, so it must be touched at least twice"
            raise InputError(place, cause)
