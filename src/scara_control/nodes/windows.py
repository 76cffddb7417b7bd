"""A motion travels as a series of small windows, so that receiving it never makes a tick late.

The windows share a stamp, each starts with the last point of the one before, and an empty one
closes the series. A message with stamp 0 is a whole motion by itself. Nothing is acted on until
the motion is complete.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
from rclpy.node import Node

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.signals import raise_if_stopping
from scara_control.control.clik import LONGEST_STEP
from scara_control.nodes.wire import Window
from scara_control.trajectory import Trajectory

_INTERVALS_PER_WINDOW = 100
_SECONDS_BETWEEN_WINDOWS = 0.003
_AT_REST = 1e-6


def split(stamp_ns: int, motion: Trajectory) -> Iterator[Window]:
    for first in range(0, len(motion) - 1, _INTERVALS_PER_WINDOW):
        yield Window(stamp_ns, motion[first : first + _INTERVALS_PER_WINDOW + 1])
    yield Window(stamp_ns, motion[:0])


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

    def send(self, stamp_ns: int, motion: Trajectory) -> None:
        for window in split(stamp_ns, motion):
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
        self._windows: list[Trajectory] = []
        self._refused = False

    def add(self, window: Window) -> list[Trajectory] | None:
        """Return the motion's windows once it is complete. A bad motion raises, once."""
        if window.stamp_ns == 0 or window.stamp_ns != self._stamp_ns:
            self._stamp_ns, self._windows, self._refused = window.stamp_ns, [], False
        if self._refused:
            return None
        try:
            if len(window.points):
                self._append(window.points)
                if window.stamp_ns != 0:
                    return None
            if not self._windows or np.abs(self._windows[-1].velocity[-1]).max() > _AT_REST:
                raise InputError(self._topic, "a motion must have points, and end at rest")
        except ScaraControlError:
            self._windows, self._refused = [], True
            raise
        complete, self._windows = self._windows, []
        return complete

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
