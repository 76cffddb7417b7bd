"""The controller's end of ``joint_setpoints``: checks each window between two ticks."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import ScaraControlError
from plant_ros import qos
from plant_ros.status import StatusPublisher
from scara_control.control.reference import Reference
from scara_control.model.limits import at_time, check_peaks, check_ranges
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire import codec
from scara_control.ros.wire.windows import WindowCollector


class Order(NamedTuple):
    """A complete motion, named by its stamp."""

    motion: int
    reference: Reference
    events: tuple[Event, ...]


class MotionIntake:
    """``admit`` raises unless the motion with that stamp may come now."""

    def __init__(
        self,
        node: Node,
        robot: Robot,
        status: StatusPublisher,
        admit: Callable[[int], None],
        prepare: Callable[[Event], None],
    ) -> None:
        self.order: Order | None = None
        self._robot, self._status, self._admit, self._prepare = robot, status, admit, prepare
        self._collector = WindowCollector(codec.JOINT_TOPIC, self._check)
        self._motion = 0
        self._refused: int | None = None
        self._last_window_at: float | None = None
        node.create_subscription(
            JointTrajectory, codec.JOINT_TOPIC, self._on_window, qos.QUEUE, raw=True
        )

    def gave_up(self, timeout: float) -> bool:
        """Drop a motion whose windows stopped coming ``timeout`` seconds ago, and say so."""
        if self._last_window_at is None or time.monotonic() < self._last_window_at + timeout:
            return False
        self._last_window_at, self._refused = None, self._motion
        return True

    def _on_window(self, data: bytes) -> None:
        try:
            window = codec.decode_joints(data, self._robot.role_names)
        except ScaraControlError as error:
            self._status.refuse(error)
            return
        if window.stamp_ns and window.stamp_ns == self._refused:
            return
        self._motion, self._last_window_at = window.stamp_ns, time.monotonic()
        try:
            self._admit(self._motion)
            received = self._collector.add(window)
            for event in window.events:
                self._prepare(event)
        except ScaraControlError as error:
            self._last_window_at, self._refused = None, self._motion
            self._status.refuse(error, motion=self._motion)
            return
        if received:
            self._last_window_at = None
            self.order = Order(self._motion, Reference(received.windows), received.events)

    def _check(self, points: Trajectory, first: Trajectory) -> None:
        check_ranges(self._robot, points.time, points.position, at_time, first.position[0])
        # A step in position is a speed too, whatever the velocities claim.
        steps = np.diff(points.position, axis=0) / np.diff(points.time)[:, None]
        check_peaks(self._robot, "speed", points.time, points.velocity, at_time)
        check_peaks(self._robot, "speed", points.time, steps, at_time)
