"""What the commands fraction on the terminal: progress bars, result tables and error exits."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from experiment_io.errors import INTERRUPTED_STATUS, RefusedError, RunFaultError, ScaraControlError
from experiment_io.progress import LOGGER, Progress


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Show a bar on a terminal, and one line per stage in a pipe or a launch log."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def announce(stage: str, fraction: float) -> None:
            if stage not in seen:
                seen.add(stage)
                print(f"{stage} ...", file=sys.stderr, flush=True)

        yield announce
        return
    import rich.progress
    from rich.console import Console

    columns = (
        rich.progress.SpinnerColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
    )
    with rich.progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=5
    ) as bar:
        task = bar.add_task("Starting", total=1.0)
        yield lambda stage, fraction: bar.update(task, description=stage, completed=fraction)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr, flush=True)


@contextmanager
def printing_notes() -> Iterator[None]:
    """Print the notes that are logged. A logged fault is left for `exit_on_error` to tell."""

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == logging.WARNING:
                print(record.getMessage(), file=sys.stderr, flush=True)

    printer = Printer()
    LOGGER.addHandler(printer)
    try:
        yield
    finally:
        LOGGER.removeHandler(printer)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def print_facts(title: str, facts: Mapping[str, str]) -> None:
    width = max(map(len, facts))
    print(title, *(f"  {name:<{width}}  {text}" for name, text in facts.items()), sep="\n")
    sys.stdout.flush()


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn the project's errors and Ctrl-C into one line of text and an exit status."""
    try:
        yield
    except ScaraControlError as error:
        print(describe_error(error), file=sys.stderr)
        raise SystemExit(error.exit_status) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        raise SystemExit(INTERRUPTED_STATUS) from None


def describe_error(error: ScaraControlError) -> str:
    if isinstance(error, RefusedError):
        return f"refused: {error}"
    return f"fault: {error}" if isinstance(error, RunFaultError) else f"error: {error}"
