"""Waypoint tables: a header that names t, x, y, z and optionally yaw and name, then the rows."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.text import parse_number
from scara_control.planning.program import (
    REQUIRED_VALUES,
    WAYPOINT_VALUES,
    Program,
    Waypoint,
    next_waypoint,
)

_COLUMNS = (*WAYPOINT_VALUES, "name")


def parse_table(text: str, source: str) -> Program:
    """Read a table as a program that stops at each waypoint. ``source`` names it in errors."""
    delimiter = _delimiter(text, source)
    rows = _rows(text, source, delimiter)
    place, header = next(row for row in rows if _is_header(row[1]))
    columns = _columns(header, place)
    waypoints: list[Waypoint] = []
    for place, cells in rows:
        if any(cells[len(header) :]):
            cause = f"has {len(cells)} cells, but the header has {len(header)}; decimal commas?"
            raise InputError(place, cause)
        row = {key: cells[index] if index < len(cells) else "" for key, index in columns.items()}
        name = row.pop("name", "")
        if delimiter != ",":
            row = {key: cell.replace(",", ".") for key, cell in row.items()}
        values = {key: parse_number(cell, place, key) for key, cell in row.items()}
        waypoints.append(next_waypoint(waypoints, name, place, values))
    return Program(Path(source).stem, source, tuple(waypoints))


def _delimiter(text: str, source: str) -> str:
    for delimiter in ",;\t":
        if any(_is_header(cells) for _, cells in _rows(text, source, delimiter)):
            return delimiter
    cause = "has no header such as 't,x,y,z,yaw' (values are in s, m and rad, without units)"
    raise InputError(source, cause)


def _rows(text: str, source: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the cells of each row that is neither blank nor a comment."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("#"):
                yield f"{source}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}", f"not a table: {error}") from None


def _is_header(cells: list[str]) -> bool:
    return {"x", "y"} <= {cell.lower() for cell in cells}


def _columns(header: list[str], place: str) -> dict[str, int]:
    names = [cell.lower() for cell in header]
    for name in names:
        # Passing over "yaw [deg]" as an extra column would plan a different motion in silence.
        if name not in _COLUMNS and re.search("yaw|angle|theta|^rz", name):
            raise InputError(place, f"is '{name}' the yaw? Call it 'yaw', and give it in rad")
        if name in _COLUMNS and names.count(name) > 1:
            raise InputError(place, f"the column '{name}' is given twice")
    for name in REQUIRED_VALUES:
        if name not in names:
            raise InputError(place, f"the header needs a column '{name}'")
    return {name: index for index, name in enumerate(names) if name in _COLUMNS}
