"""Tables of numbers, as the commands write them: CSV with a header, in UTF-8."""

import csv
import importlib.util
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import InputError

Array = NDArray[np.float64]
Columns = Mapping[str, Array]

# A sweep's table says in words why each run faulted.
_TEXT_COLUMN = "fault"
_BLOCK = 5000
_HAS_ORJSON = importlib.util.find_spec("orjson") is not None


def write_table(path: Path, columns: Columns) -> None:
    """Each number gets the shortest text that reads back exactly."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(columns)
        for first in range(0, len(next(iter(columns.values()))), _BLOCK):
            block = np.column_stack([values[first : first + _BLOCK] for values in columns.values()])
            # Adding 0.0 turns -0.0 into 0.0.
            file.write(_lines(block + 0.0))


def _lines(rows: Array) -> str:
    if _HAS_ORJSON and np.isfinite(rows).all():
        # The extra `fast` brings this, which is several times as quick.
        import orjson

        nested: bytes = orjson.dumps(np.ascontiguousarray(rows), option=orjson.OPT_SERIALIZE_NUMPY)
        return nested[2:-2].replace(b"],[", b"\n").decode() + "\n"
    return "".join(",".join(map(repr, row)) + "\n" for row in rows.tolist())


def read_table(path: Path) -> dict[str, Array]:
    """Return the columns of numbers, by name."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            return parse_table(file, str(path))
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None


def numbered_rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the line and the cells of each row that is not blank, the header first.

    A spreadsheet may have saved the table again, with semicolons or tabs and decimal commas.
    """
    ahead, lines = itertools.tee(lines)
    delimiter = max(",;\t", key=next(filter(str.strip, ahead), "").count)
    del ahead  # Or it would keep every line.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for index, cells in enumerate(filter(any, reader)):
        if index and delimiter != ",":
            cells = [cell.replace(",", ".") for cell in cells]
        yield reader.line_num, cells


def parse_table(lines: Iterable[str], source: str) -> dict[str, Array]:
    table, rows, line = numbered_rows(lines), [], 0
    try:
        header = [name.strip() for name in next(table, (0, []))[1]]
        numeric = [index for index, name in enumerate(header) if name != _TEXT_COLUMN]
        if len(header) < 2 or len(set(header)) < len(header):
            raise InputError(source, "its first line needs distinct names, split by commas")
        for line, cells in table:  # noqa: B007
            if len(cells) != len(header):
                raise ValueError(f"has {len(cells)} values for {len(header)} columns")
            rows.append([_number(cells[index], header[index]) for index in numeric])
    except (UnicodeDecodeError, csv.Error):
        raise InputError(source, "is not a CSV table in UTF-8") from None
    except ValueError as error:
        raise InputError(f"{source}, line {line}", str(error)) from None
    if not rows:
        raise InputError(source, "has no rows")
    return {header[index]: column for index, column in zip(numeric, np.array(rows).T, strict=True)}


def _number(text: str, column: str) -> float:
    """NaN is a value here: it stands for what was not measured."""
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"the column '{column}' needs a number, but has {text[:40]!r}") from None
