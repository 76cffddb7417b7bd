"""The project's exceptions, each with the exit status that it gives a command."""

import difflib
from collections.abc import Iterable

INTERRUPTED, INTERRUPTED_STATUS = "interrupted", 130


class ScaraControlError(Exception):
    """Root of every error that this project raises on purpose."""

    exit_status = 1


class InputError(ScaraControlError):
    """A file, option, parameter or message is malformed. ``place`` says which, and where."""

    exit_status = 2

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place = place
        self.cause = cause


class MissingDataError(InputError):
    """A log lacks the columns or the messages that were asked for."""


class RefusedError(ScaraControlError):
    """The request is well formed but impossible. Nothing has moved."""

    exit_status = 3


class LimitError(RefusedError):
    """A motion would take ``joint`` to ``value`` at ``time`` seconds, which is past ``limit``."""

    def __init__(
        self, message: str, *, joint: str, time: float, value: float, limit: float
    ) -> None:
        super().__init__(message)
        self.joint = joint
        self.time = time
        self.value = value
        self.limit = limit


class RunFaultError(ScaraControlError):
    """Something failed while running."""

    exit_status = 4


def describe_fault(error: RunFaultError | KeyboardInterrupt) -> str:
    """Return why a run ended early, to keep with its log until the results are written."""
    return str(error) or INTERRUPTED


def raise_fault(fault: str | None) -> None:
    """Raise again what `describe_fault` described, if anything."""
    if fault:
        raise KeyboardInterrupt if fault.startswith(INTERRUPTED) else RunFaultError(fault)


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the hint that follows "unknown ``word``": the nearest choice, or all of them."""
    names = list(choices)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"expected one of: {', '.join(names)}"
