"""End a process that has done its work, even if leaving DDS hangs.

Fast DDS 2.14 deadlocks when a participant is deleted during a discovery callback, as happens when
nodes end together. `DomainParticipant::set_listener` waits for the callback with a timeout that
overflows, and so spins on the mutex that the callback needs. It holds Python's lock meanwhile, so
neither a signal handler nor a Python thread can step in. A timer of the C library can.
"""

import ctypes
import sys
import time

_SIGEV_THREAD = 2
_SECONDS_TO_LEAVE = 2


class _SignalEvent(ctypes.Structure):
    """Linux's ``struct sigevent``, which has ``function(value)`` called on a new thread."""

    _fields_ = (
        ("value", ctypes.c_long),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("unused", ctypes.c_byte * 48),
    )


def exit_soon(status: int) -> None:
    """Have the process end with ``status`` in two seconds, unless it has ended by then."""
    if sys.platform != "linux":
        return
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    event = _SignalEvent(status, 0, _SIGEV_THREAD, ctypes.cast(libc._exit, ctypes.c_void_p))
    if libc.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, _SECONDS_TO_LEAVE, 0), None)
