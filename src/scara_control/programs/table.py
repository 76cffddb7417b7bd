"""Waypoint tables, as spreadsheets save them (docs/programs.md)."""

import dataclasses
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.garbage import collector_paused
from experiment_io.text import parse_number, printable
from scara_control.model.units import ProgramUnits
from scara_control.programs.program import Program
from scara_control.programs.steps import Step
from scara_control.programs.table_header import Header, column_of, is_unit_row, read_header
from scara_control.programs.table_requests import apply_requests, number_columns
from scara_control.programs.table_rows import Cells, split_table
from scara_control.programs.waypoints import Row, check_count, waypoint_steps

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
# Half a turn is often written as 3.1416 or 3.142.
_PLAINLY_WRAPPED, _ROUNDING = math.radians(60.1), 1e-3


@collector_paused()
def parse_table(text: str, source: str) -> Program:
    """Read a table as a program that stops at each waypoint. ``source`` names it in errors."""
    delimiter, (place, titles), lines = split_table(text, source)
    labelled = column_of(titles[0])[0] in (None, "name")
    body: list[Cells] = []
    for line in lines:
        if line[1] != titles and not _is_comment(line[1], labelled):
            body.append(line)
            check_count(len(body) - 1, source)
    units = body.pop(0)[1] if body and is_unit_row(body[0][1]) else []
    header = read_header(titles, units, place)

    _check_shape(body, titles, header, delimiter)
    columns = {key: index for key, index in header.columns.items() if key != "name"}
    texts = [(at, {key: cells[index] for key, index in columns.items()}) for at, cells in body]
    numbers = [(at, cell, key) for at, row in texts for key, cell in row.items()]
    # A speed and its like are in the unit of x.
    for index in number_columns(header):
        numbers += [(at, "".join(cells[index : index + 1]), "x") for at, cells in body]
    _check_decimal_marks(numbers, header, delimiter)
    name = header.columns.get("name", len(titles))
    rows = [
        Row("".join(cells[name : name + 1]), at, _numbers(row, at))
        for (_, cells), (at, row) in zip(body, texts, strict=True)
    ]
    steps = waypoint_steps(source, rows, header.scales)
    steps, notes = _unwrap_yaw(steps)
    steps, unused = apply_requests(steps, [cells for _, cells in body], header)
    if unused:
        titles = [f"'{printable(title)}'" for title in unused[:20]]
        notes.append(f"columns that are not used: {', '.join(titles)}")
    named = ProgramUnits.of(header.scales.get("x", 1.0), header.scales.get("yaw", 1.0))
    title = printable(Path(source).stem)
    return Program(title, source, tuple(steps), notes=tuple(notes), units=named)


def _unwrap_yaw(steps: list[Step]) -> tuple[list[Step], list[str]]:
    """Take the short way where the yaw was wrapped into one turn, as exported angles are."""
    yaws = {row: yaw for row, step in enumerate(steps) if (yaw := step.target.pose[3]) is not None}
    low, high = min(yaws.values(), default=0.0), max(yaws.values(), default=0.0)
    signed = max(-low, high) <= math.pi + _ROUNDING
    if not (signed or 0 <= low <= high < math.tau - _ROUNDING):
        return steps, []
    result, shift, notes = list(steps), 0.0, []
    for (_, before), (row, yaw) in itertools.pairwise(yaws.items()):
        step, turn = steps[row], yaw - before
        if abs(turn) > math.pi + _ROUNDING:
            short = turn - math.copysign(math.tau, turn)
            if abs(short) > _PLAINLY_WRAPPED:
                raise InputError(
                    step.place,
                    f"does the yaw turn by {math.degrees(turn):.4g}° or by "
                    f"{math.degrees(short):.4g}°? For the long way add a row in between; "
                    f"for the short way write it as {math.degrees(before + short):.6g}°",
                )
            shift += short - turn
            notes = ["the yaw is wrapped into one turn, so the tool turns the short way"]
        target = dataclasses.replace(step.target, pose=(*step.target.pose[:3], yaw + shift))
        result[row] = dataclasses.replace(step, target=target)
    return result, notes


def _is_comment(cells: Sequence[str], labelled: bool) -> bool:
    """``#2`` is a label where the first column has labels, and ``#N/A`` is a broken cell."""
    first = cells[0]
    if not first.startswith("#") or (len(cells) > 2 and _SPREADSHEET_ERROR.fullmatch(first)):
        return False
    return not (labelled and len(cells) > 2 and first[1:2].isdigit())


def _check_shape(
    body: Sequence[Cells], titles: Sequence[str], header: Header, delimiter: str
) -> None:
    last = max(index for key, index in header.columns.items() if key != "name")
    # Between spaces an empty cell leaves no trace, and would shift the ones after it.
    needed = len(list(filter(None, titles))) if delimiter == " " else last + 1
    shortest = min((len(cells) for _, cells in body), default=0)
    for place, cells in body:
        # A decimal comma makes a row longer, which a spare column at the end can hide.
        split = (
            delimiter == ","
            and len(titles) >= len(cells) > shortest >= needed
            and cells[-1].isdigit()
        )
        if split or any(cells[len(titles) :]) or len(cells) < needed:
            other = f"another row has {shortest}" if split else f"the header has {len(titles)}"
            commas = delimiter == "," and len(cells) >= needed
            hint = "; with decimal commas, use semicolons" if commas else ""
            raise InputError(place, f"has {len(cells)} cells, but {other}{hint}")
        if total := next(filter(_TOTAL.fullmatch, cells), None):
            raise InputError(place, f"'{total}' looks like a sum, not a waypoint; remove the row")


def _check_decimal_marks(
    cells: Sequence[tuple[str, str, str]], header: Header, delimiter: str
) -> None:
    """Refuse a table in which a comma or a point could be a separator of thousands."""
    commas, points = ([cell for cell in cells if mark in cell[1]] for mark in ",.")
    if commas and points:
        (place, odd, _), (_, usual, _) = (found[0] for found in sorted((commas, points), key=len))
        cause = f"'{odd}' and '{usual}' mix decimal commas and points"
        raise InputError(place, f"{cause}; use one, and no separator of thousands")
    # Semicolons go with decimal commas, and there a point groups the thousands of mm or ms.
    suspects = commas
    if delimiter == ";":
        small_units = all(header.scales.get(key, 1) >= 100 for _, _, key in points)
        suspects = points if small_units else []
    if suspects and all(re.fullmatch(r"\D?[1-9]\d{0,2}[,.]\d{3}", c) for _, c, _ in suspects):
        place, cell, _ = suspects[0]
        mark = "comma" if commas else "point"
        hint = "Give another number of decimals, or leave it out"
        raise InputError(place, f"is the {mark} in '{cell}' decimal? {hint}")


def _numbers(row: dict[str, str], place: str) -> dict[str, float]:
    return {
        key: parse_number(cell.replace(",", "."), place, key)
        for key, cell in row.items()
        if cell or key in ("x", "y", "z")
    }
