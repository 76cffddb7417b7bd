"""What the header of a waypoint table means: which column holds what, and in which unit."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from experiment_io.errors import InputError, suggest
from scara_control.model.units import SCALES
from scara_control.programs.waypoints import QUANTITIES

_NAMES = {key: key for key in (*QUANTITIES, "name")} | {"time": "t", "rz": "yaw"}
_NAMES |= dict.fromkeys(("point", "label", "waypoint"), "name")
_UNIT_NAMES = {
    "s": "sec|secs|seconds?",
    "ms": "msec|milliseconds?",
    "min": "minutes?",
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "in": "inch|inches",
    "rad": "rads|radians?",
    "deg": "°|º|degs|degrees?",
}
# Taking one of these for an extra column would plan another motion in silence.
_LOOKALIKES = {
    "t": r"^(?!.*(dwell|wait|pause|delay))"
    r"(.*(time|duration|[\[(](s|ms|sec)[\])])|(dt|t|zeit|temps|tiempo|s|secs?|seconds|ms)(\W|$))",
    "yaw": r"yaw|angle|theta|heading|orient|°|[\W_](deg|rad)|^rot"
    r"|^(u|r|c|qz|qw|phi|psi|θ|φ|ψ)(\W|$)",
}
# Words that may stand before or after a column's name.
_FILLER = r"(?:tcp|tool|target|pos|position|coord|coordinate|angle)"


@dataclass(frozen=True)
class Header:
    # The index of each of t, x, y, z, yaw and name that the table has.
    columns: dict[str, int]
    # The `SCALES` factor of each column whose unit is stated.
    scales: dict[str, float]
    # The titles of the other columns, by their index.
    extras: dict[int, str]


def count_axes(cells: Sequence[str]) -> int:
    return len({"x", "y", "z"} & {column_of(cell)[0] for cell in cells})


def is_unit_row(cells: Sequence[str]) -> bool:
    """Tell whether this row, under the header, holds the columns' units."""
    return sum(unit_of(cell) in SCALES["length"] for cell in cells) >= 3


def read_header(cells: Sequence[str], units: Sequence[str], place: str) -> Header:
    """``units`` is the row of units under the header, or empty."""
    columns: dict[str, int] = {}
    scales: dict[str, float] = {}
    for index, cell in enumerate(cells):
        key, unit = column_of(cell)
        if key is None or (key == "name" and key in columns):
            continue
        if key in columns:
            raise InputError(
                place, f"'{cells[columns[key]]}' and '{cell}' both name the column {key}"
            )
        columns[key] = index
        unit = unit or unit_of(units[index] if index < len(units) else "")
        if unit and key in QUANTITIES:
            known = SCALES[QUANTITIES[key]]
            if unit not in known:
                raise InputError(
                    place, f"unknown unit '{unit}' in '{cell}'; {suggest(unit, known)}"
                )
            scales[key] = known[unit]

    extras = {
        index: f"{cell} [{unit.strip('[]()')}]" if unit else cell
        for index, (cell, unit) in enumerate(itertools.zip_longest(cells, units))
        if cell and index not in columns.values()
    }
    for key in QUANTITIES:
        if key not in columns:
            _check_absent(key, list(extras.values()), place)
    bare = [axis for axis in "xyz" if axis not in scales]
    if bare and any(scales.get(axis, 1.0) != 1.0 for axis in "xyz"):
        raise InputError(
            place, f"give the unit of {' and '.join(bare)} too, as in '{bare[0]} [mm]'"
        )
    return Header(columns, scales, extras)


def column_of(cell: str) -> tuple[str | None, str]:
    """Return the column and unit of ``X [mm]``, ``x_mm``, ``yaw°`` and the like; None if extra."""
    text = unicodedata.normalize("NFKC", cell[:80].replace("º", "°")).lower()
    pattern = rf"[#\s]*(?:{_FILLER}[\s._]*)*([a-z]+)(?:[\s._-]+{_FILLER}(?![a-z]))?([^;]*)"
    match = re.fullmatch(pattern, text)
    if not match or match[1] not in _NAMES:
        return None, ""
    key, unit = _NAMES[match[1]], unit_of(match[2])
    # Another word is a unit only in brackets: z_min is another column, z [furlong] is ours.
    bracketed = re.fullmatch(r"\s*[\[(][^\[\]()]*[\])]\s*", match[2])
    if unit and not bracketed and unit not in SCALES.get(QUANTITIES.get(key, ""), ()):
        return None, ""
    return key, unit


def unit_of(text: str) -> str:
    word = re.sub(r"^in[\s_]+(?=\S)", "", text.lower().strip("[]()/_,:- \t\n\xa0"))
    return next((unit for unit, names in _UNIT_NAMES.items() if re.fullmatch(names, word)), word)


def _check_absent(key: str, extras: Sequence[str], place: str) -> None:
    spelt = {"t": "time"}.get(key, key)
    for cell in extras:
        word = re.split(r"[\s\[(]", cell.lower())[0]
        misspelt = difflib.get_close_matches(word, [spelt], cutoff=0.65) and word[:1] == spelt[0]
        if misspelt or re.search(_LOOKALIKES.get(key, rf"(\b|_){key}(\b|_)"), cell.lower()):
            raise InputError(
                place, f"did you mean '{key}' by '{cell}'? If not, rename or remove that column"
            )
    if QUANTITIES[key] == "length":
        raise InputError(place, f"the header needs a column '{key}'")
