"""How a long computation says how far it is, and what it has to remark on the way."""

import logging
from collections.abc import Callable, Iterable

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the fraction of it that is done, from 0 to 1."""

LOGGER = logging.getLogger("scara_control")


def no_progress(stage: str, fraction: float) -> None:
    """Ignore the progress."""


def log_notes(notes: Iterable[str]) -> None:
    for note in notes:
        LOGGER.warning("note: %s", note)


def log_fault(fault: str | None) -> None:
    """A run that faults returns its log like any other, and must not pass unnoticed."""
    if fault:
        LOGGER.error("fault: %s", fault)
