"""A motion travels as a series of small windows, so that receiving it never makes a tick late.

The windows share a stamp, each starts with the last point of the one before, and an empty one
closes the series. A message with stamp 0 is a whole motion by itself. A series that starts after
time 0 is a splice into the motion of its stamp.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from rclpy.node import Node

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.clocks import create_steady_timer
from plant_ros.signals import stop_requests
from scara_control.control.clik import LONGEST_STEP
from scara_control.execution.controller import HEAD_START
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire.codec import Window

_INTERVALS_PER_WINDOW = 100
# A splice has a deadline, so it takes as few messages as still fit into one datagram each.
_INTERVALS_PER_SPLICE_WINDOW = 500
# The controller reads a window in a fraction of this, and has the rest for its tick.
_SECONDS_BETWEEN_WINDOWS = 0.001
# These come while the arm moves, and must never queue up in front of its feedback.
_SECONDS_BETWEEN_LATER_WINDOWS = 0.004
_AT_REST = 1e-6


def split(stamp_ns: int, *stretches: Trajectory) -> Iterator[Window]:
    """Cut up setpoints, and close the series."""
    size = _INTERVALS_PER_SPLICE_WINDOW if stretches[0].time[0] > 0 else _INTERVALS_PER_WINDOW
    for points in stretches:
        for first in range(0, len(points) - 1, size):
            yield Window(stamp_ns, points[first : first + size + 1])
    yield Window(stamp_ns, stretches[0][:0])


def join_task(windows: list[Trajectory]) -> Trajectory:
    """Join task setpoints, and restore the turns of yaw that their quaternions could not hold."""
    task = Trajectory.join(windows)
    task.position[:, 3] = np.unwrap(task.position[:, 3])
    return task


def join_stretches(windows: list[Trajectory]) -> tuple[Trajectory, ...]:
    """Join each run of windows in which one starts where the last one ended."""
    runs: list[list[Trajectory]] = []
    for window in windows:
        if not runs or window.time[0] != runs[-1][-1].time[-1]:
            runs.append([])
        runs[-1].append(window)
    return tuple(map(Trajectory.join, runs))


def pause_between_messages() -> None:
    time.sleep(_SECONDS_BETWEEN_WINDOWS)


class WindowSender:
    """Publishes motions for the node called ``receiver``, and for anyone else who listens."""

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        receiver: str,
        encode: Callable[[Window], bytes],
    ) -> None:
        self._node = node
        self._publisher = node.create_publisher(message_type, topic, qos.QUEUE)
        self._receiver = receiver
        self._encode = encode
        self._feed: Iterator[Window] = iter(())
        self._fed_ns = 0
        self._feeder = create_steady_timer(node, _SECONDS_BETWEEN_LATER_WINDOWS, self._feed_one)
        self._feeder.cancel()

    @property
    def connected(self) -> bool:
        listeners = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        return any(listener.node_name == self._receiver for listener in listeners)

    def send(self, stamp_ns: int, *stretches: Trajectory) -> None:
        for number, window in enumerate(split(stamp_ns, *stretches)):
            if number and len(window.points):
                pause_between_messages()
            # A series that is not closed moves nothing.
            if stop_requests():
                return
            self._publisher.publish(self._encode(window))

    def start_sending(self, stamp_ns: int, points: Trajectory) -> None:
        """Send the head start now, and the rest between other callbacks, until `stop_sending`."""
        self._feed, self._fed_ns = split(stamp_ns, points), stamp_ns
        for window in self._feed:
            self._publisher.publish(self._encode(window))
            if window.points.time[-1] > HEAD_START:
                break
            pause_between_messages()
        self._feeder.reset()

    def stop_sending(self, stamp_ns: int) -> None:
        if stamp_ns == self._fed_ns:
            self._feed = iter(())

    def _feed_one(self) -> None:
        if window := next(self._feed, None):
            self._publisher.publish(self._encode(window))
        else:
            self._feeder.cancel()


class WindowCollector:
    """Gathers and validates the windows of one series at a time.

    ``check`` sees each window and the series' first one, and may refuse the series. Unless it must
    be a ``whole`` motion, a series may have gaps, and need not start or end at rest.
    """

    def __init__(
        self,
        topic: str,
        check: Callable[[Trajectory, Trajectory], None] = lambda *_: None,
        whole: bool = True,
    ) -> None:
        self._topic, self._check, self._whole = topic, check, whole
        self._stamp_ns, self._is_refused = 0, False
        self._windows: list[Trajectory] = []

    @property
    def is_waiting(self) -> bool:
        """Whether a series has begun, and its end has not come."""
        return bool(self._windows)

    def so_far(self, stamp_ns: int) -> list[Trajectory]:
        """Return the windows of this series, if it is the one that has begun."""
        return self._windows if stamp_ns == self._stamp_ns else []

    def abandon(self) -> None:
        """Drop the series that has begun, and the rest of it if that should still come."""
        self._windows, self._is_refused = [], True

    def add(self, window: Window) -> list[Trajectory] | None:
        """Return the windows once the series is complete. A bad series raises, once."""
        if window.stamp_ns == 0 or window.stamp_ns != self._stamp_ns:
            self._stamp_ns, self._is_refused, self._windows = window.stamp_ns, False, []
        is_last = window.stamp_ns == 0 or not len(window.points)
        if self._is_refused:
            # A splice may follow under the same stamp.
            self._is_refused = not is_last
            return None
        try:
            if len(window.points):
                self._append(window.points)
            if not is_last:
                return None
            windows = self._windows
            if not windows or (self._whole and np.abs(windows[-1].velocity[-1]).max() > _AT_REST):
                raise InputError(self._topic, "a motion must have points, and end at rest")
        except ScaraControlError:
            self._windows, self._is_refused = [], not is_last
            raise
        self._windows = []
        return windows

    def _append(self, points: Trajectory) -> None:
        if not all(np.isfinite(array).all() for array in points.arrays):
            raise InputError(self._topic, "a value is not finite")
        steps = np.diff(points.time)
        if not len(steps) or steps.min() <= 0 or steps.max() > LONGEST_STEP * (1 + 1e-6):
            cause = f"needs 2 points or more, at times that rise by at most {LONGEST_STEP:g} s"
            raise InputError(self._topic, cause)
        if self._whole and self._windows:
            last = self._windows[-1]
            if points.time[0] != last.time[-1] or (points.position[0] != last.position[-1]).any():
                raise InputError(self._topic, f"a window is missing after t = {last.time[-1]:g} s")
        elif self._whole:
            is_splice = points.time[0] > 0 and self._stamp_ns != 0
            is_start = points.time[0] == 0 and np.abs(points.velocity[0]).max() <= _AT_REST
            if not (is_splice or is_start):
                raise InputError(self._topic, "a motion must start at time 0, at rest")
        self._windows.append(points)
        self._check(points, self._windows[0])


def overhear(
    node: Node,
    message_type: type,
    topic: str,
    decode: Callable[[bytes], Window],
    on_series: Callable[[int, list[Trajectory]], None],
) -> WindowCollector:
    """Pass on each complete series that is sent to another node. It alone refuses one."""
    collector = WindowCollector(topic)

    def receive(data: bytes) -> None:
        with suppress(ScaraControlError):
            window = decode(data)
            if windows := collector.add(window):
                on_series(window.stamp_ns, windows)

    node.create_subscription(message_type, topic, receive, qos.QUEUE, raw=True)
    return collector
