"""The tables that script a simulation's inputs and its camera (docs/signals.md)."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from experiment_io.errors import InputError, suggest
from experiment_io.progress import log_notes
from experiment_io.text import parse_number, printable, read_text, user_path
from scara_control.model.units import SCALES
from scara_control.programs.table_header import column_of
from scara_control.programs.table_rows import split_table

_TRUTHS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}
_UNITS = {"t": {"s": 1.0, "ms": 1e3, "min": 1 / 60}, "yaw": SCALES["angle"]}
# A table without units is in m and rad. These values would be mm and degrees.
_LARGEST = {"t": math.inf, "x": 20.0, "y": 20.0, "yaw": 2 * math.pi + 1e-3}


class Scripts(NamedTuple):
    """Times are from the program's start. A part is its ``t``, ``x``, ``y`` and ``yaw``."""

    inputs: Sequence[tuple[float, dict[str, bool]]] = ()
    parts: Sequence[tuple[float, ...]] | None = None
    duration: float | None = None


NO_SCRIPTS = Scripts()


def read_inputs(file: str | Path, names: Collection[str]) -> list[tuple[float, dict[str, bool]]]:
    """Read the columns of the inputs ``names``. An empty cell leaves its input as it was."""
    known, unused = {name.lower(): name for name in names}, dict[str, None]()
    script: list[tuple[float, dict[str, bool]]] = []
    for place, time, cells in _rows(file, ("t",), "t,part_present"):
        if script and time[0] < script[-1][0]:
            raise InputError(place, "the times must not fall")
        values: dict[str, bool] = {}
        for title, cell in cells.items():
            name = title if title in names else known.get(re.sub(r"[\s-]+", "_", title.lower()))
            if name is None:
                unused[printable(title)] = None
                continue
            word = re.sub(r"(?<=^[01])[.,]0*$", "", cell.lower())
            if word and word not in _TRUTHS:
                raise InputError(
                    place, f"{printable(name)} must be 0 or 1, not '{printable(cell)}'"
                )
            values |= {name: _TRUTHS[word]} if word else {}
        script.append((time[0], values))
    for title in unused:
        hint = f"; {suggest(title, names)}" if names else ""
        log_notes([f"{file}: the program reads no input '{title}'{hint}"])
    return script


def read_parts(file: str | Path) -> list[tuple[float, ...]]:
    return sorted(values for _, values, _ in _rows(file, ("t", "x", "y", "yaw"), "t,x,y,yaw"))


def _rows(
    file: str | Path, keys: Sequence[str], example: str
) -> Iterator[tuple[str, tuple[float, ...], dict[str, str]]]:
    """Yield each row's place, its numbers under ``keys`` in SI units, and its other cells."""

    def count_columns(cells: Sequence[str]) -> int:
        return len(cells) * any(column_of(cell)[0] == "t" for cell in cells)

    text, source = read_text(user_path(file)), str(file)
    delimiter, (top, titles), rows = split_table(text, source, count_columns, f"'{example}'")
    columns, scales = [column_of(title) for title in titles], {}
    for key in keys:
        found = [index for index, (name, _) in enumerate(columns) if name == key]
        if len(found) != 1:
            raise InputError(top, f"needs one column '{key}', as in '{example}'")
        unit, units = columns[found[0]][1], _UNITS.get(key, SCALES["length"])
        if unit and unit not in units:
            raise InputError(top, f"{key} must be in one of {', '.join(units)}")
        scales[found[0]] = key, units[unit] if unit else None
    if len(set(filter(None, titles))) < len(list(filter(None, titles))):
        raise InputError(top, "two columns have the same name")
    for place, cells in rows:
        # A spreadsheet's error, such as #N/A, is no comment.
        if re.match(r"#(?![A-Z/0]+[!?]?$)", cells[0]):
            continue
        if any(cells[len(titles) :]) or len(cells) <= max(scales):
            raise InputError(place, f"has {len(cells)} values for {len(titles)} columns")
        numbers = []
        for index, (key, scale) in scales.items():
            cell = cells[index] if delimiter == "," else cells[index].replace(",", ".")
            number = parse_number(cell, place, key)
            if scale is None and abs(number) > _LARGEST[key]:
                unit = "deg" if key == "yaw" else "mm"
                raise InputError(
                    place, f"is {key} in {unit}? Then call its column '{key} [{unit}]'"
                )
            numbers.append(number / (scale or 1.0))
        others = zip(range(len(titles)), titles, cells, strict=False)
        yield place, tuple(numbers), {name: c for i, name, c in others if i not in scales and name}
