"""Stopping on request: on a signal, or when the parent that owns us is gone.

A signal is only noted. An exception from the handler could strike inside rclpy's C code, or in
the middle of a braking.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

OWNER_VARIABLE = "PLANT_ROS_OWNER_PID"

# These would end or suspend the process too. One that the user has taken, as nohup does, is left.
_OTHER_SIGNALS = [
    *(
        getattr(signal, f"SIG{name}")
        for name in ("HUP", "QUIT", "TSTP", "USR1", "USR2", "ALRM", "VTALRM", "PROF", "XCPU")
        + ("IO", "PWR", "STKFLT")
        if hasattr(signal, f"SIG{name}")
    ),
    *range(getattr(signal, "SIGRTMIN", 1), getattr(signal, "SIGRTMAX", 0) + 1),
]


@dataclass
class _Requests:
    owner: int = int(os.environ.get(OWNER_VARIABLE, 0))
    count: int = 0
    raised: bool = False
    acknowledged: bool = False
    catching: bool = False


_requests = _Requests()


@contextmanager
def catch_signals(*, until_exit: bool = False) -> Iterator[None]:
    """Inside this context a signal takes effect at the next `raise_if_stopping`, or at its end.

    ``until_exit`` is for a process that ends with the context, and ignores signals from then on.
    """
    if _requests.catching or threading.current_thread() is not threading.main_thread():
        yield
        return
    free = [number for number in _OTHER_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    previous = {n: signal.signal(n, _note) for n in (signal.SIGINT, signal.SIGTERM, *free)}
    # A node is in the background, where some terminals would suspend it for printing.
    previous[signal.SIGTTOU] = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    _requests.catching = True
    try:
        yield
        if not (until_exit or _requests.raised):
            raise_if_stopping()
    finally:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_IGN if until_exit else handler)
        _requests.count = 0
        _requests.raised = _requests.acknowledged = _requests.catching = False


def stop_requests() -> int:
    """Return how often the process has been asked to stop. The owner's death counts once."""
    if _requests.owner and os.getppid() != _requests.owner:
        _requests.owner = 0
        _note()
    return _requests.count


def acknowledge() -> None:
    """Let the process finish what it must: no signal raises until `catch_signals` ends."""
    _requests.acknowledged = _requests.catching


def raise_if_stopping(*_: object) -> None:
    """Raise KeyboardInterrupt if the process should end. Also serves as a `Progress`.

    Once the main thread has acknowledged, it still ends the work of other threads.
    """
    if stop_requests():
        if threading.current_thread() is threading.main_thread():
            if _requests.acknowledged:
                return
            _requests.raised = True
        raise KeyboardInterrupt


def _note(*_: Any) -> None:
    _requests.count += 1
