"""Waypoint tables, as spreadsheets save them (docs/programs.md)."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.text import parse_number
from scara_control.planning.program import Program, Row, build_program, check_count
from scara_control.planning.table_header import column_of, count_axes, is_unit_row, read_header

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 100

Cells = tuple[str, list[str]]
"""A row's file and line, and its cells."""


def parse_table(text: str, source: str) -> Program:
    """Read a table as a program that stops at each waypoint. ``source`` names it in errors."""
    delimiter, (place, titles), lines = _find_header(text, source)
    # "#1" is a row's label, unless the first column holds one of our numbers.
    numbered = column_of(titles[0])[0] in (None, "name")
    body: list[Cells] = []
    for line in lines:
        is_comment = line[1][0].startswith("#") and not (numbered and line[1][0][1:].isdigit())
        if not is_comment and line[1] != titles:
            body.append(line)
            check_count(len(body) - 1, source)
    units = body.pop(0)[1] if body and is_unit_row(body[0][1]) else []
    header = read_header(titles, units, place)

    # Between spaces an empty cell leaves no trace, and would shift the ones after it.
    last = max(index for key, index in header.columns.items() if key != "name")
    needed = len(list(filter(None, titles))) if delimiter == " " else last + 1
    texts = []
    for place, cells in body:
        if any(cells[len(titles) :]) or len(cells) < needed:
            commas = delimiter == "," and len(cells) > len(titles)
            hint = "; with decimal commas, use semicolons" if commas else ""
            raise InputError(
                place, f"has {len(cells)} cells, but the header has {len(titles)}{hint}"
            )
        if re.fullmatch(r"(grand |sub)?(totals?|sum|average|mean):?", cells[0], re.IGNORECASE):
            raise InputError(
                place, f"'{cells[0]}' looks like a sum, not a waypoint; remove the row"
            )
        row = {key: "".join(cells[index : index + 1]) for key, index in header.columns.items()}
        texts.append((row.pop("name", ""), place, row))
    _check_decimal_marks([(p, cell) for _, p, row in texts for cell in row.values()], delimiter)
    rows = [Row(name, place, _numbers(row, place)) for name, place, row in texts]
    return build_program(Path(source).stem, source, rows, header.scales)


def _find_header(text: str, source: str) -> tuple[str, Cells, Iterator[Cells]]:
    """Return the delimiter, the header row, and the rows after it."""
    # Spaces come last, because they also split a title that names x, y and z. A row with only two
    # of those is taken if there is no better one, so that the error can name the third.
    for axes, delimiter in itertools.product((3, 2), _DELIMITERS):
        lines = _rows(text, source, delimiter)
        for row in itertools.islice(lines, _MOST_TITLE_ROWS):
            if count_axes(row[1]) >= axes:
                return delimiter, row, lines
    raise InputError(source, "has no header row, such as 't,x,y,z,yaw' or 'X [mm];Y [mm];Z [mm]'")


def _rows(text: str, source: str, delimiter: str) -> Iterator[Cells]:
    """Yield each row that is not blank."""
    if delimiter == " ":
        # A unit in brackets belongs to the name before it, and a leading # to the name after it.
        text = re.sub(r"(?m)^ +|(?<=^#) +| +(?=[\[(])", "", re.sub(r"[ \t]+", " ", text))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield f"{source}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}", f"not a table: {error}") from None


def _check_decimal_marks(cells: Sequence[tuple[str, str]], delimiter: str) -> None:
    """Refuse a table in which a comma or a point could be a separator of thousands."""
    commas = [cell for cell in cells if "," in cell[1]]
    points = [cell for cell in cells if "." in cell[1]]
    if commas and points:
        (place, odd), (_, usual) = (found[0] for found in sorted((commas, points), key=len))
        cause = f"'{odd}' and '{usual}' mix decimal commas and points"
        raise InputError(place, f"{cause}; use one, and no separator of thousands")
    grouped = (re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas)
    if commas and delimiter != ";" and all(grouped):
        place, cell = commas[0]
        raise InputError(place, f"is the comma in '{cell}' decimal? Use a point, or leave it out")


def _numbers(row: dict[str, str], place: str) -> dict[str, float]:
    return {
        key: parse_number(cell.replace(",", "."), place, key)
        for key, cell in row.items()
        if cell or key in ("x", "y", "z")
    }
