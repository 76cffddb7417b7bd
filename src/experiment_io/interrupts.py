"""Keep Ctrl-C and termination from cutting short what must be finished."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def handling_interrupts(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Give SIGINT and SIGTERM to ``handler``. Only the main thread is ever interrupted."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def deferred_interrupts() -> Iterator[None]:
    """Finish the block, and only then act on a signal that came during it."""
    received: list[int] = []
    with handling_interrupts(lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])
