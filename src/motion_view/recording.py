"""A saved run, as a view replays it."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from experiment_io.errors import InputError
from experiment_io.output_folder import SUMMARY_NAME
from experiment_io.result import read_summary
from experiment_io.tables import numbered_rows
from experiment_io.text import parse_number
from motion_view.linkage import Linkage
from motion_view.stage import STAGE_NAME, Array, Stage


@dataclass(frozen=True)
class Recording:
    """``position`` has a row for each ``time``, and a column for each of the stage's joints."""

    stage: Stage
    time: Array
    position: Array
    # Whether this is a plan, a simulation or a run, and why it stopped early if it did.
    caption: str = ""
    fault: str | None = None

    @staticmethod
    def read(folder: Path) -> Recording:
        path = folder / STAGE_NAME
        if not path.is_file():
            cause = f"has no {STAGE_NAME}" if folder.is_dir() else "is not a folder"
            raise InputError(str(folder), f"{cause}; give the --out folder of `sim` or `run`")
        stage = Stage.read(path)
        linkage = Linkage(stage.urdf, stage.joints, f"{path}, urdf")
        for trace in stage.traces:
            if trace.link not in linkage.links or not re.fullmatch("#[0-9a-f]{6}", trace.color):
                raise InputError(f"{path}, traces", "needs links of the URDF, and #rrggbb colours")
        names = ["t", *(stage.prefix + joint for joint in stage.joints)]
        rows = _read_columns(folder / stage.table, names)
        summary = read_summary(folder) if (folder / SUMMARY_NAME).is_file() else {}
        fault = str(summary["fault"]) if summary.get("fault") else None
        return Recording(stage, rows[:, 0], rows[:, 1:], _caption(stage, summary), fault)

    def position_at(self, time: float) -> Array:
        after = int(np.searchsorted(self.time, time))
        near = slice(max(after - 1, 0), after + 1)
        return np.array([np.interp(time, self.time[near], q) for q in self.position[near].T])


def _caption(stage: Stage, summary: Mapping[str, object]) -> str:
    if stage.table == "plan.csv":
        return "A plan: nothing has moved"
    if "driver" in summary:
        return "A run on a driver"
    if "late_ticks" in summary:
        return "A run through the nodes, on the simulated plant"
    return "A simulation" if summary else "A log, without its summary"


def _read_columns(path: Path, names: list[str]) -> Array:
    """Read a table as the commands write it. The first of ``names`` is the time."""
    rows: list[list[float]] = []
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            table = numbered_rows(file)
            header = [name.strip() for name in next(table, (0, []))[1]]
            if wrong := [name for name in names if header.count(name) != 1]:
                cause = f"its first line needs one column '{wrong[0]}', among names split by commas"
                raise InputError(str(path), cause)
            columns = {name: header.index(name) for name in names}
            for line, cells in table:
                place = f"{path}, line {line}"
                if len(cells) != len(header):
                    raise InputError(place, f"has {len(cells)} values for {len(header)} columns")
                rows.append([parse_number(cells[i], place, name) for name, i in columns.items()])
                if len(rows) > 1 and rows[-1][0] <= rows[-2][0]:
                    raise InputError(place, "t must grow from row to row")
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(str(path), "is not a CSV table in UTF-8") from None
    if len(rows) < 2:
        raise InputError(str(path), "needs at least two rows to replay")
    return np.array(rows)
