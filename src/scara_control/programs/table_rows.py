"""Split a waypoint table into its header and its rows, whatever separates the cells."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from experiment_io.errors import InputError
from scara_control.programs.table_header import count_axes, is_unit_row

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS, _MOST_TITLE_CHARACTERS = 100, 200_000

Cells = tuple[str, list[str]]
"""A row's file and line, and its cells."""


def split_table(
    text: str,
    source: str,
    count_columns: Callable[[Sequence[str]], int] = count_axes,
    example: str = "'t,x,y,z,yaw' or 'X [mm];Y [mm];Z [mm]'",
) -> tuple[str, Cells, Iterator[Cells]]:
    """Return the delimiter, the header row, and the rows after it that are not blank.

    The header is a row in which ``count_columns`` finds at least two of the expected titles.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        head: list[list[str]] = []
        # Under the wrong delimiter, quoted cells are malformed.
        with suppress(InputError):
            rows = _rows(text[:_MOST_TITLE_CHARACTERS], source, delimiter, strict=False)
            head += (cells for _, cells in itertools.islice(rows, _MOST_TITLE_ROWS))
        for index, cells in enumerate(head):
            if (axes := count_columns(cells)) >= 2:
                below = next((row for row in head[index + 1 :] if row[0][:1] != "#"), [])
                # A title can name x, y and z too, but no numbers follow it. A row with only two of
                # them is taken if there is no better one, so that the error can name the third.
                candidates.append(((_holds_values(below), axes), delimiter, index))
    if not candidates:
        raise InputError(source, f"has no header row, such as {example}")
    _, delimiter, index = max(candidates, key=lambda candidate: candidate[0])
    rows = itertools.islice(_rows(text, source, delimiter, strict=True), index, None)
    return delimiter, next(rows), rows


def _holds_values(cells: list[str]) -> bool:
    numbers = sum(re.fullmatch(r"\W?[\d.,]+([eE][+-]?\d+)?", c[:40]) is not None for c in cells)
    return numbers >= 2 or is_unit_row(cells)


def _rows(text: str, source: str, delimiter: str, strict: bool) -> Iterator[Cells]:
    if delimiter == " ":
        # A unit in brackets belongs to the name before it, and a leading # to the name after it.
        text = re.sub(r"(?m)^ |(?<=^#) | (?=[\[(])", "", re.sub(r"[ \t]+", " ", text))
    # A last line that only an open quote can reach.
    lines = itertools.chain(io.StringIO(text + "\n"), ["\x03"] * strict)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row and row != ["\x03"] and any(cells := [cell.strip() for cell in row]):
                place = f"{source}, line {line}"
                if strict and reader.line_num > line and _swallows_rows(row, delimiter):
                    raise InputError(place, 'a " opens a cell here that runs over the rows below')
                yield place, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}", f"not a table: {error}") from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Tell a quote that was never closed from a note of several lines."""
    later = [part for cell in row for part in cell.split("\n")[1:]]
    return any(part == "\x03" or _holds_values(part.split(delimiter)) for part in later)
