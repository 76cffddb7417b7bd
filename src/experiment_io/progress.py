"""How a long computation says how far it is, and gives its caller the chance to interrupt it."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the share of it that is done, from 0 to 1."""


def no_progress(stage: str, share: float) -> None:
    """Ignore the progress."""
