"""Map a function over tasks on several processes, in order and in bounded memory.

The standard pools hang when a worker or the parent is killed, or cannot drop a running task.
"""

import collections
import contextlib
import gc
import itertools
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Executor
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

from experiment_io.errors import RunFaultError, ScaraControlError

Task = TypeVar("Task")
Result = TypeVar("Result")

# A forked worker starts at once, with the parent's compiled code. Only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# For each worker: the tasks that wait at it, and those that may be done ahead of a slow one.
_QUEUED, _AHEAD = 4, 32
_SUBMITTED = 256
_POLL_SECONDS = 0.1


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers(Generic[Task, Result]):
    """Processes that live inside a ``with`` block."""

    def __init__(self, function: Callable[[Task], Result], count: int) -> None:
        self._function, self._count = function, count
        self._processes: list[Any] = []
        # How many tasks each worker has, by the parent's end of its pipe.
        self._loads: dict[Any, int] = {}

    def __enter__(self) -> "Workers[Task, Result]":
        context: Any = multiprocessing.get_context(START_METHOD)
        try:
            for _ in range(self._count):
                ours, theirs = context.Pipe()
                self._loads[ours] = 0
                inherited = list(self._loads) if START_METHOD == "fork" else []
                process = context.Process(
                    target=_serve, args=(self._function, theirs, inherited), daemon=True
                )
                with theirs:
                    process.start()
                self._processes.append(process)
        except OSError as error:
            self.__exit__()
            raise RunFaultError(
                f"cannot start {self._count} processes ({error.strerror}); try fewer --jobs"
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()
        for pipe in self._loads:
            pipe.close()

    def map(self, tasks: Iterable[Task], stopped: Callable[[], bool]) -> Iterator[Result]:
        """Yield the results in the order of the tasks, until all are done or it is ``stopped``."""
        numbered, loads = enumerate(tasks), self._loads
        done: dict[int, Result] = {}
        sent = delivered = 0
        while not stopped():
            try:
                while sent - delivered < _AHEAD * self._count:
                    pipe = min(loads, key=loads.__getitem__)
                    if loads[pipe] == _QUEUED or (task := next(numbered, None)) is None:
                        break
                    pipe.send(task)
                    loads[pipe] += 1
                    sent += 1
                if delivered == sent:
                    return
                ready: list[Any] = wait(loads, _POLL_SECONDS)
                for pipe in ready:
                    number, result = pipe.recv()
                    done[number] = result
                    loads[pipe] -= 1
            except (EOFError, OSError):
                raise RunFaultError("a worker process ended unexpectedly") from None
            while delivered in done:
                result = done.pop(delivered)
                if isinstance(result, _Failure):
                    raise RunFaultError(result)
                yield result
                delivered += 1


def map_on(
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    stopped: Callable[[], bool],
) -> Iterator[Result]:
    """Do as `Workers.map` does, on the user's executor. Its own ``map`` would take all tasks."""
    submitted = (executor.submit(function, task) for task in tasks)
    waiting = collections.deque(itertools.islice(submitted, _SUBMITTED))
    try:
        while waiting and not stopped():
            if not futures.wait([waiting[0]], _POLL_SECONDS).not_done:
                yield waiting.popleft().result()
                waiting.extend(itertools.islice(submitted, 1))
    finally:
        for future in waiting:
            future.cancel()


class _Failure(str):
    """The message of an error that a task raised on purpose."""


def _serve(function: Callable[[Any], Any], pipe: Any, inherited: list[Any]) -> None:
    # The garbage collector would otherwise visit, and so copy, all that was inherited.
    gc.freeze()
    # Signals to the whole group are for the parent, which saves the results and ends the workers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # With these open, the pipe would not break when the parent dies.
    for other in inherited:
        other.close()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            number, task = pipe.recv()
            try:
                result = function(task)
            except ScaraControlError as error:
                result = _Failure(error)
            pipe.send((number, result))
