"""Read times, positions and efforts from a CSV file: our log.csv, or a user's own."""

import array
import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from experiment_io.errors import InputError, MissingDataError
from experiment_io.text import parse_number, printable
from scara_control.model.kinematics import Array

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 100
# What may stand before a joint's name, in order of preference. A simulation with sensors logs the
# true state too, which a real arm would not give.
_POSITIONS, _EFFORTS = ("q_meas", "q"), ("tau_cmd", "tau")


def read_log_table(path: Path, names: Sequence[str]) -> tuple[list[str], Array]:
    """Return the titles and the columns of time, each joint's position, and each joint's effort."""
    kinds = (_POSITIONS, _EFFORTS)
    return read_log_columns(
        path, [[f"{p}.{name}" for p in each] for each in kinds for name in names]
    )


def read_log_columns(path: Path, choices: Sequence[Sequence[str]]) -> tuple[list[str], Array]:
    """Return the titles and the columns of time, and of the first title of each of the choices."""
    try:
        # Logs are long, so they are streamed. Only ASCII and the joints' names matter in them.
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            line, delimiter, titles = _find_header(file, path, choices)
            indices = _columns(titles, choices, f"{path}, line {line}")
            numbers = _read_rows(file, path, line, delimiter, titles, indices)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    except csv.Error as error:
        raise InputError(str(path), f"is not a table: {error}") from None
    return [titles[index] for index in indices], np.array(numbers).reshape(-1, len(indices))


def _find_header(
    lines: Iterator[str], path: Path, choices: Sequence[Sequence[str]]
) -> tuple[int, str, list[str]]:
    initials = tuple({title[0] for title in choices[0]} | {"q"})
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_ROWS), start=1):
        for delimiter in _DELIMITERS:
            row = next(csv.reader([line.lstrip("#")], delimiter=delimiter, skipinitialspace=True))
            titles = [title.strip() for title in row]
            plain = [title.lower() for title in titles]
            if {"t", "time"} & set(plain) and any(
                title.startswith(initials) for title in set(plain) - {"t", "time"}
            ):
                return number, delimiter, titles
    wanted = ",".join(["t", *(choice[-1] for choice in choices)])
    raise MissingDataError(
        str(path), f"is neither a bag nor a UTF-8 table with the header {wanted}"
    )


def _columns(titles: list[str], choices: Sequence[Sequence[str]], place: str) -> list[int]:
    names = {choice[-1][2:] for choice in choices if choice[-1].startswith("q.")}
    indices = []
    for choice in (("t", "time"), *choices):
        matches = (
            [index for index, title in enumerate(titles) if fold(title) == fold(wanted)]
            for wanted in choice
            for fold in (str, str.lower)
        )
        found = next(filter(None, matches), [])
        if len(found) > 1:
            raise InputError(place, f"the column '{printable(titles[found[0]])}' is there twice")
        if not found:
            logged = [title[2:] for title in titles if title.startswith("q.")]
            other = logged and not names <= set(logged)
            hint = f"; its joints are {printable(', '.join(logged))}: is --robot right?"
            raise MissingDataError(place, f"needs the column '{choice[-1]}'{hint if other else ''}")
        indices += found
    return indices


def _read_rows(
    lines: Iterator[str], path: Path, line: int, delimiter: str, titles: list[str], used: list[int]
) -> "array.array[float]":
    numbers = array.array("d")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        comment = len(row) < len(titles) and "".join(row).startswith("#")
        if comment or not any(map(str.strip, row)) or row == titles:
            continue
        place = f"{path}, line {line + reader.line_num}"
        if len(row) <= max(used) or any(map(str.strip, row[len(titles) :])):
            raise InputError(place, f"has {len(row)} cells, but the header has {len(titles)}")
        values = [parse_number(row[i].replace(",", "."), place, titles[i]) for i in used]
        if numbers and values[0] <= numbers[-len(used)]:
            raise InputError(place, f"t must increase from row to row, but is {values[0]!r} here")
        numbers.extend(values)
    return numbers
