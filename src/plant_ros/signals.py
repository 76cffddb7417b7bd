"""Stopping on request: on SIGINT, SIGTERM or SIGHUP, or when the parent that owns us is gone.

A signal only sets a flag. An exception from the handler could strike inside rclpy's C code.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

OWNER_VARIABLE = "PLANT_ROS_OWNER_PID"

_owner = int(os.environ.get(OWNER_VARIABLE, 0))
_received: list[int] = []


@contextmanager
def catch_signals() -> Iterator[None]:
    """Inside this context a signal takes effect at the next `raise_if_stopping`."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    previous = {n: signal.signal(n, lambda number, _: _received.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def acknowledge() -> None:
    """Let the process finish what it must. Only a further signal raises again."""
    global _owner
    _owner = 0
    _received.clear()


def raise_if_stopping(*_: object) -> None:
    """Raise KeyboardInterrupt if the process should end. Also serves as a `Progress`."""
    if _received or (_owner and os.getppid() != _owner):
        raise KeyboardInterrupt
