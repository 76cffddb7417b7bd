"""Waypoint tables, as spreadsheets save them (docs/programs.md)."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.text import parse_number, printable
from scara_control.programs.program import Program, Row, build_program, check_count
from scara_control.programs.table_header import Header, column_of, is_unit_row, read_header
from scara_control.programs.table_rows import Cells, split_table

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")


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
    _check_decimal_marks(texts, header, delimiter)
    name = header.columns.get("name", len(titles))
    rows = [
        Row("".join(cells[name : name + 1]), at, _numbers(row, at))
        for (_, cells), (at, row) in zip(body, texts, strict=True)
    ]
    program = build_program(Path(source).stem, source, rows, header.scales)
    if not header.extras:
        return program
    ignored = ", ".join(f"'{printable(title)}'" for title in header.extras[:20])
    return dataclasses.replace(program, notes=(f"columns that are not used: {ignored}",))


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
    rows: Sequence[tuple[str, dict[str, str]]], header: Header, delimiter: str
) -> None:
    """Refuse a table in which a comma or a point could be a separator of thousands."""
    cells = [(place, cell, key) for place, row in rows for key, cell in row.items()]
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
