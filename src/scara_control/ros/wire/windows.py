"""A motion travels as a series of small windows, so that receiving it never makes a tick late.

The windows share a stamp, each starts with the last point of the one before, and an empty one
closes the series. A message with stamp 0 is a whole motion by itself. Nothing is acted on until
the motion is complete.
"""

import bisect
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rclpy.node import Node

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.signals import raise_if_stopping
from scara_control.control.clik import LONGEST_STEP
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire.codec import Window

_INTERVALS_PER_WINDOW = 100
_SECONDS_BETWEEN_WINDOWS = 0.003
_AT_REST = 1e-6


class Received(NamedTuple):
    """A complete motion. Only task setpoints can have ``joints`` and a ``load``, as in `Window`."""

    windows: list[Trajectory]
    events: tuple[Event, ...]
    joints: list[Trajectory]
    load: Load | None


def split(stamp_ns: int, motion: Trajectory, events: Sequence[Event] = ()) -> Iterator[Window]:
    """Cut up joint setpoints. Each event goes with the window in which it falls."""
    times, sent = [event.time for event in events], 0
    for rows in _window_rows(motion):
        due = bisect.bisect(times, motion.time[rows][-1])
        yield Window(stamp_ns, motion[rows], tuple(events[sent:due]))
        sent = due
    yield Window(stamp_ns, motion[:0], tuple(events[sent:]))


def split_task(
    stamp_ns: int,
    task: Trajectory,
    events: Sequence[Event],
    joints: Trajectory | None,
    load: Load,
) -> Iterator[Window]:
    """Cut up task setpoints. Events and load go with the empty window, so the others are plain."""
    for rows in _window_rows(task):
        yield Window(stamp_ns, task[rows], joints=None if joints is None else joints[rows])
    yield Window(stamp_ns, task[:0], tuple(events), load=load)


def _window_rows(motion: Trajectory) -> Iterator[slice]:
    for first in range(0, len(motion) - 1, _INTERVALS_PER_WINDOW):
        yield slice(first, first + _INTERVALS_PER_WINDOW + 1)


def join_task(windows: list[Trajectory]) -> Trajectory:
    """Join task setpoints, and restore the turns of yaw that their quaternions could not hold."""
    task = Trajectory.join(windows)
    task.position[:, 3] = np.unwrap(task.position[:, 3])
    return task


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

    @property
    def connected(self) -> bool:
        listeners = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        return any(listener.node_name == self._receiver for listener in listeners)

    def send(self, stamp_ns: int, motion: Trajectory, events: Sequence[Event] = ()) -> None:
        self.send_windows(split(stamp_ns, motion, events))

    def send_windows(self, windows: Iterable[Window]) -> None:
        for window in windows:
            self._publisher.publish(self._encode(window))
            time.sleep(_SECONDS_BETWEEN_WINDOWS)
            raise_if_stopping()


class WindowCollector:
    """Gathers and validates the windows of one motion at a time.

    ``check`` sees each window and the motion's first one, and may refuse the motion.
    """

    def __init__(
        self, topic: str, check: Callable[[Trajectory, Trajectory], None] = lambda *_: None
    ) -> None:
        self._topic = topic
        self._check = check
        self._stamp_ns = 0
        self._refused = False
        self._clear()

    def _clear(self) -> None:
        self._windows: list[Trajectory] = []
        self._joints: list[Trajectory] = []
        self._events: list[Event] = []

    def add(self, window: Window) -> Received | None:
        """Return the motion once it is complete. A bad motion raises, once."""
        if window.stamp_ns == 0 or window.stamp_ns != self._stamp_ns:
            self._stamp_ns, self._refused = window.stamp_ns, False
            self._clear()
        if self._refused:
            return None
        try:
            self._append_events(window.events)
            if len(window.points):
                self._append(window.points)
                self._append_joints(window.joints)
                if window.stamp_ns != 0:
                    return None
            if not self._windows or np.abs(self._windows[-1].velocity[-1]).max() > _AT_REST:
                raise InputError(self._topic, "a motion must have points, and end at rest")
            if self._events and self._events[-1].time > self._windows[-1].time[-1]:
                raise InputError(self._topic, "an event comes after the motion's end")
        except ScaraControlError:
            self._refused = True
            self._clear()
            raise
        complete = Received(self._windows, tuple(self._events), self._joints, window.load)
        self._clear()
        return complete

    def _append_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if self._events and event.time < self._events[-1].time:
                raise InputError(self._topic, "events must be in the order of their times")
            self._events.append(event)

    def _append_joints(self, joints: Trajectory | None) -> None:
        if joints is not None:
            if not all(np.isfinite(array).all() for array in joints.arrays):
                raise InputError(self._topic, "a value is not finite")
            self._joints.append(joints)
        if len(self._joints) not in (0, len(self._windows)):
            raise InputError(self._topic, "all windows of a motion must have joints, or none")

    def _append(self, points: Trajectory) -> None:
        if not all(np.isfinite(array).all() for array in points.arrays):
            raise InputError(self._topic, "a value is not finite")
        steps = np.diff(points.time)
        if not len(steps) or steps.min() <= 0 or steps.max() > LONGEST_STEP * (1 + 1e-6):
            cause = f"needs 2 points or more, at times that rise by at most {LONGEST_STEP:g} s"
            raise InputError(self._topic, cause)
        if not self._windows:
            if points.time[0] != 0 or np.abs(points.velocity[0]).max() > _AT_REST:
                raise InputError(self._topic, "a motion must start at time 0, at rest")
        else:
            last = self._windows[-1]
            if points.time[0] != last.time[-1] or (points.position[0] != last.position[-1]).any():
                raise InputError(self._topic, f"a window is missing after t = {last.time[-1]:g} s")
        self._windows.append(points)
        self._check(points, self._windows[0])
