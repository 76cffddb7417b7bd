"""What every command with an ``--out`` does around its experiment."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import click

from experiment_io.bags import BAG_FOLDER, BAG_NAMES, require_rosbags
from experiment_io.console import print_facts, print_table, progress_display
from experiment_io.errors import InputError
from experiment_io.interrupts import deferred_interrupts
from experiment_io.output_folder import REPORT_NAME, OutputFolder
from experiment_io.progress import Progress, log_notes
from experiment_io.result import Result
from experiment_io.text import user_path

Made = TypeVar("Made", bound=Result)


def produce(
    kind: type[Made], work: Callable[[Progress], Made], out: Path, bag: bool = False
) -> Made:
    """Refuse an ``out`` that cannot take the results, do the ``work``, save it and print it."""
    out, inputs = user_path(out), list(_named_files())
    if bag:
        require_rosbags("--bag")
    OutputFolder(out, inputs).check([*kind.saved_names(), *(BAG_NAMES if bag else ())])
    with progress_display() as progress:
        result = work(progress)
        try:
            with deferred_interrupts():
                output = result.save_data(out, inputs)
        except InputError as error:
            # The folder has changed since it was checked, and a run on hardware is not repeatable.
            rescued = result.save(tempfile.mkdtemp(prefix="results-"), bag=bag)
            raise InputError(error.place, f"{error.cause}. The results are in {rescued}") from None
        progress("Writing the report", 0.0)
        try:
            result.save_report(output, bag)
        except KeyboardInterrupt:
            log_notes([f"the report was cut short; the other results are in {out}"])
            raise
    contents = result.contents
    places = {label: str(out / name) for label, name in kind.ANNOUNCED.items()}
    places |= {"Report": str(out / REPORT_NAME)} if contents.report else {}
    places |= {"Bag": str(out / BAG_FOLDER)} if bag else {}
    print_facts(contents.title, {**contents.facts, **places})
    for table in contents.tables:
        print_table(table)
    return result


def _named_files() -> Iterator[Path]:
    """Yield what may be a file among the arguments and options of the running command."""
    context = click.get_current_context(silent=True)
    for name, value in context.params.items() if context else ():
        if name != "out":
            yield from _paths_in(value)


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, str | Path):
        yield user_path(value)
    elif isinstance(value, tuple):
        for item in value:
            yield from _paths_in(item)
