"""What every experiment returns: arrays and a summary, to plot, save and load again."""

from __future__ import annotations

import html
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from experiment_io.bags import BAG_FOLDER, BAG_NAMES, require_rosbags
from experiment_io.charts import COLORS, Chart, Curve
from experiment_io.errors import InputError
from experiment_io.interrupts import deferred_interrupts
from experiment_io.output_folder import REPORT_NAME, SUMMARY_NAME, OutputFolder
from experiment_io.tables import Array, Columns, read_table, write_table
from experiment_io.text import read_text, user_path

if TYPE_CHECKING:
    from experiment_io.plots import Figure

SUMMARY_FORMAT = 1
Loaded = TypeVar("Loaded", bound="Result")
# For each of a plot's panels, the label of its vertical axis, and its curves by their labels.
Panels = Mapping[str, Columns]


@dataclass(frozen=True)
class Contents:
    """What an application knows of one experiment.

    Attributes:
        facts: The summary in words, as labelled lines.
        files: Returns more files by name, such as view.json. They are saved with the table.
        report: Returns report.html. It is slow, and so is made after all else is saved.
        bag: Writes a ROS 2 bag as the folder that it is given.
        tables: Rows of text, header first, which are shown under the facts.
        inputs: The files that were read, which saving never replaces or removes.
    """

    title: str
    summary: dict[str, Any]
    facts: Mapping[str, str]
    columns: Columns = field(default_factory=dict)
    files: Callable[[], Mapping[str, str | bytes]] = dict
    report: Callable[[], str] | None = None
    bag: Callable[[Path], None] | None = None
    tables: Sequence[Sequence[Sequence[str]]] = ()
    inputs: Sequence[Path] = ()


class Result:
    """The arrays and the summary of one experiment.

    ``contents`` is first called when they are needed. So no work lies between the end of a run
    and `save`, during which Ctrl-C could lose the run.
    """

    # What marks this kind of result in a folder: a key of its summary, its table and other files.
    SUMMARY_KEY: ClassVar[str] = "format"
    TABLE_NAME: ClassVar[str | None] = "log.csv"
    FILE_NAMES: ClassVar[tuple[str, ...]] = ("view.json",)
    HAS_SUMMARY_FILE: ClassVar[bool] = True
    HAS_REPORT: ClassVar[bool] = True
    # The files that a command points to when it ends, by their labels.
    ANNOUNCED: ClassVar[Mapping[str, str]] = {}

    def __init__(self, contents: Callable[[], Contents]) -> None:
        self._make_contents = contents
        # Where it was last saved, or loaded from.
        self.folder: Path | None = None

    @cached_property
    def contents(self) -> Contents:
        return self._make_contents()

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures, as in summary.json."""
        return self.contents.summary

    @property
    def columns(self) -> Columns:
        """The table's columns by name, as in the CSV file."""
        return self.contents.columns

    @property
    def t(self) -> Array:
        """The time of each row, in s."""
        return self.columns["t"]

    @property
    def fault(self) -> str | None:
        """Why the run ended early or failed, or None."""
        return self.summary.get("fault")

    def plot(self) -> Figure:
        """Draw the main curves in a new pyplot figure, and return it."""
        from experiment_io.plots import plot_charts

        return plot_charts(self.contents.title, self._charts())

    def save(self, folder: str | Path, *, bag: bool = False) -> Path:
        """Write the table, summary.json and report.html into ``folder``, and return its path.

        They take the place of earlier results there. A file that this program did not write is
        never replaced. ``bag`` adds a ROS 2 bag.
        """
        if bag:
            require_rosbags("bag")
            if self.contents.bag is None:
                raise InputError("bag", "only a run that was just made can be saved as a bag")
        with deferred_interrupts():
            output = self.save_data(user_path(folder))
        self.save_report(output, bag)
        return output.path

    def save_data(self, folder: Path, inputs: Iterable[Path] = ()) -> OutputFolder:
        """The first half of `save`: all that could not be made again."""
        self.folder = folder
        contents = self.contents
        # A run's log gives way to another table only. Any other result may have been made from it.
        logs = () if self.TABLE_NAME else (Result.TABLE_NAME or "", *BAG_NAMES)
        output = OutputFolder(
            folder, [*contents.inputs, *inputs, *(folder / name for name in logs)]
        )
        output.check([REPORT_NAME] if contents.report else [])
        # What has neither a summary nor a report makes no earlier results stale.
        with output.writing(adding=not (self.HAS_SUMMARY_FILE or self.HAS_REPORT)) as staging:
            self._write_data(staging)
        return output

    def save_report(self, output: OutputFolder, bag: bool) -> None:
        """The second half of `save`, which is slow and may be interrupted."""
        contents = self.contents
        if contents.report:
            page = contents.report()
            with output.writing(adding=True) as staging:
                (staging / REPORT_NAME).write_text(page, encoding="utf-8")
        if bag and contents.bag:
            with output.writing(adding=True) as staging:
                contents.bag(staging / BAG_FOLDER)

    @classmethod
    def load(cls: type[Loaded], folder: str | Path) -> Loaded:
        """Read a folder that `save` or a command's ``--out`` wrote."""
        path = user_path(folder)
        summary = read_summary(path)
        if cls.SUMMARY_KEY not in summary or not cls.HAS_SUMMARY_FILE:
            raise InputError(str(path), f"holds no {cls.__name__}, but another command's results")
        columns = read_table(path / cls.TABLE_NAME) if cls.TABLE_NAME else {}
        files = {n: (path / n).read_bytes() for n in cls.FILE_NAMES if (path / n).is_file()}
        has_report = (path / REPORT_NAME).is_file()
        page = (path / REPORT_NAME).read_text("utf-8", "replace") if has_report else ""
        title = re.search("<title>(.*?)</title>", page, re.DOTALL)
        facts = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page, re.DOTALL)
        contents = partial(
            Contents,
            title=html.unescape(title[1]) if title else str(path),
            summary=summary,
            facts={html.unescape(label): html.unescape(text) for label, text in facts},
            columns=columns,
            files=files.copy,
            report=partial(str, page) if has_report else None,
        )
        result = cls(contents)
        result.folder = path
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets what `load` would read, but for the report, which is slow."""
        contents = self.contents
        files = dict(contents.files()).copy
        plain = replace(contents, columns=self.columns, files=files, report=None, bag=None)
        return type(self), (partial(replace, plain),)

    def __repr__(self) -> str:
        contents = self.contents
        width = max(map(len, contents.facts), default=0)
        lines = [f"  {label:<{width}}  {text}" for label, text in contents.facts.items()]
        return "\n".join([contents.title, *lines])

    def _repr_html_(self) -> str:
        def table(rows: Iterable[Sequence[str]]) -> str:
            cell = '<td style="text-align: left">{}</td>'
            lines = ("".join(cell.format(html.escape(text)) for text in row) for row in rows)
            return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

        contents = self.contents
        tables = "".join(map(table, (contents.facts.items(), *contents.tables)))
        # Without these classes, a notebook would typeset a name between dollar signs.
        classes = "tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}"><b>{html.escape(contents.title)}</b>{tables}</div>'

    def _stack(self, names: Iterable[str]) -> Array:
        """Return these columns side by side."""
        return np.column_stack([self.columns[name] for name in names])

    def _charts(self) -> Sequence[Chart]:
        def curves(quantity: str, panel: Columns) -> list[Curve]:
            pairs = zip(panel.items(), itertools.cycle(COLORS))
            return [
                Curve(name * (name != quantity), self.t, y, color) for (name, y), color in pairs
            ]

        return [Chart(label, curves(label, panel)) for label, panel in self._panels().items()]

    def _panels(self) -> Panels:
        return {name: {name: values} for name, values in self.columns.items() if name != "t"}

    def _write_data(self, folder: Path) -> None:
        if self.TABLE_NAME:
            self._write_table(folder / self.TABLE_NAME)
        summary = {SUMMARY_NAME: summary_text(self.summary)} if self.HAS_SUMMARY_FILE else {}
        for name, data in {**summary, **self.contents.files()}.items():
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)

    def _write_table(self, path: Path) -> None:
        write_table(path, self.columns)

    @classmethod
    def saved_names(cls) -> list[str]:
        """Return the names of the files that `save` writes."""
        table = [cls.TABLE_NAME] if cls.TABLE_NAME else []
        pages = [SUMMARY_NAME] * cls.HAS_SUMMARY_FILE + [REPORT_NAME] * cls.HAS_REPORT
        return [*table, *pages, *cls.FILE_NAMES]


def summary_text(summary: Mapping[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY_NAME
    if not path.is_file():
        cause = f"has no {SUMMARY_NAME}" if folder.is_dir() else "is not a folder"
        raise InputError(str(folder), f"{cause}; give a folder of saved results")
    try:
        summary = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}", f"not JSON: {error.msg}") from None
    if not isinstance(summary, dict) or summary.get("format") != SUMMARY_FORMAT:
        raise InputError(str(path), f"is not a summary of format {SUMMARY_FORMAT}")
    return summary
