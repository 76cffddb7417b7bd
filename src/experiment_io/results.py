"""The output folder of a run: a table, a summary and a report, written whole or not at all."""

import csv
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import InputError
from experiment_io.timing import how_run as how_run

Columns = Mapping[str, NDArray[np.float64]]

SUMMARY_NAME = "summary.json"
REPORT_NAME = "report.html"


def check_writable(folder: Path) -> None:
    """Fail before a run whose results could not be saved. Leaves nothing behind."""
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_results(
    folder: Path,
    table_name: str,
    columns: Columns,
    summary: Mapping[str, Any],
    report: str,
    others: Mapping[str, str] | None = None,
) -> None:
    """Write the table, the summary, the report, and the texts of ``others`` under their names."""
    with replacing_files(folder) as staging:
        _write_table(staging / table_name, columns)
        texts = {SUMMARY_NAME: summary_text(summary), REPORT_NAME: report, **(others or {})}
        for name, text in texts.items():
            (staging / name).write_text(text, encoding="utf-8")


def summary_text(summary: Mapping[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """Yield a place to write files. They replace those in ``folder`` once all are complete."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as name:
            yield Path(name)
            files = sorted(Path(name).iterdir())
            for file in files:
                if (folder / file.name).is_dir():
                    raise InputError(str(folder / file.name), "is a folder, so nothing was written")
            for file in files:
                file.replace(folder / file.name)
    except OSError as error:
        raise _unwritable(folder, error) from None


def _write_table(path: Path, columns: Columns) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(columns)
        # repr gives the shortest text that reads back exactly; adding 0.0 turns -0.0 into 0.0.
        for row in np.column_stack(list(columns.values())) + 0.0:
            file.write(",".join(map(repr, row.tolist())) + "\n")


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(str(folder), f"cannot write the results here: {error.strerror}")
