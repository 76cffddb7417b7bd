"""Let the 1 kHz loop go first, where the operating system allows it."""

import ctypes
import os
import platform
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from experiment_io.errors import InputError
from experiment_io.settings import setting

_NICENESS, _SLICE_NS = 5, 400_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def priority_setting() -> Any:
    """Declare the setting whose value goes to `take_priority`."""
    description = "Real-time priority of the loop, taken where it is permitted; 0 for none"
    return setting(40, description, minimum=0, maximum=98)


def take_priority(priority: int, namespace: str | None, cpu: int | None = None) -> int:
    """Schedule all threads in real time. Return the priority obtained, which is 0 if none.

    It needs root, CAP_SYS_NICE or an ``rtprio`` limit. DDS's threads carry the loop too.
    Plant and controller take turns, and waking another core is slow, so the processes of a
    namespace also share one core. That is ``cpu`` if it is given, with or without priority.
    Without a ``namespace`` the process may use any core, so a busy one cannot hold it up.
    """
    if cpu is not None and cpu not in _CORES:
        raise InputError("cpu", f"must be one of this process's cores, {_CORES}, but is {cpu}")
    if cpu is not None:
        _pin(cpu)
    _ask_for_short_slices()
    threads = _threads() if priority else []
    try:
        for thread in threads:
            with suppress(ProcessLookupError):
                os.sched_setscheduler(thread, os.SCHED_FIFO, os.sched_param(priority))
    except OSError:
        return 0
    if threads and cpu is None and namespace is not None:
        _pin(_CORES[zlib.crc32(namespace.encode()) % len(_CORES)])
    return priority if threads else 0


def lower_priority() -> None:
    """Keep a process that is not in the loop, or a thread beside it, from interrupting it."""
    alone = threading.current_thread() is threading.main_thread()
    for thread in _threads() if alone else [threading.get_native_id()]:
        with suppress(OSError):
            os.sched_setaffinity(thread, _CORES)
            os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
            os.setpriority(os.PRIO_PROCESS, thread, _NICENESS)


@contextmanager
def without_preempting() -> Iterator[None]:
    """As `lower_priority`, but for a while. Niceness is left alone: it cannot be taken back."""

    def change(old: int, new: int) -> None:
        for thread in _threads():
            with suppress(OSError):
                if os.sched_getscheduler(thread) == old:
                    os.sched_setscheduler(thread, new, os.sched_param(0))

    policies = (os.SCHED_OTHER, os.SCHED_BATCH) if hasattr(os, "SCHED_BATCH") else (0, 0)
    change(*policies)
    try:
        yield
    finally:
        change(*reversed(policies))


def _ask_for_short_slices() -> None:
    """Since Linux 6.12 a thread with a short slice goes ahead of others when it wakes.

    That needs no privilege. Older kernels ignore it, and Python has no ``sched_setattr``.
    """
    number = _SCHED_SETATTR.get(platform.machine())
    for thread in _threads() if number else []:
        with suppress(ProcessLookupError):
            if os.sched_getscheduler(thread) == os.SCHED_OTHER:
                niceness = os.getpriority(os.PRIO_PROCESS, thread)
                attributes = struct.pack("IIQiIQQQ", 48, 0, 0, niceness, 0, _SLICE_NS, 0, 0)
                ctypes.CDLL(None).syscall(number, thread, attributes, 0)


def _pin(core: int) -> None:
    for thread in _threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, {core})


def _threads() -> list[int]:
    """Return this process's thread ids on Linux, and none elsewhere."""
    return [int(task.name) for task in Path("/proc/self/task").glob("*")]
