"""The controller's end of ``joint_setpoints``: checks each window between two ticks."""

import time

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.status import StatusPublisher
from scara_control.execution.controller import Controller, Setpoints
from scara_control.model.limits import at_time, check_peaks, check_ranges
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire import codec
from scara_control.ros.wire.events import EventInbox
from scara_control.ros.wire.windows import WindowCollector


class MotionIntake:
    def __init__(
        self, node: Node, robot: Robot, status: StatusPublisher, controller: Controller
    ) -> None:
        self._robot, self._status, self._controller = robot, status, controller
        self._collector = WindowCollector(codec.JOINT_TOPIC, self._check)
        self._events = EventInbox(node, status, controller.output.prepare)
        self._motion, self._last_window_at = 0, 0.0
        node.create_subscription(
            JointTrajectory, codec.JOINT_TOPIC, self._on_window, qos.QUEUE, raw=True
        )

    def gave_up(self, timeout: float) -> bool:
        """Drop a motion whose windows stopped coming ``timeout`` seconds ago, and say so."""
        if not self._collector.is_waiting or time.monotonic() < self._last_window_at + timeout:
            return False
        self._collector.abandon()
        return True

    def _on_window(self, data: bytes) -> None:
        try:
            window = codec.decode_joints(data, self._robot.role_names)
        except ScaraControlError as error:
            self._status.refuse(error, motion="")
            return
        self._motion, self._last_window_at = window.stamp_ns, time.monotonic()
        try:
            if windows := self._collector.add(window):
                events = self._events.take(self._motion)
                first, last = windows[0].time[0], windows[-1].time[-1]
                if events and not first <= events[0].time <= events[-1].time <= last:
                    raise InputError(codec.JOINT_TOPIC, "an event lies outside the motion's times")
                self._controller.submit(Setpoints(self._motion, windows, events))
        except ScaraControlError as error:
            self._events.discard()
            self._status.refuse(error, motion=self._motion)

    def _check(self, points: Trajectory, first: Trajectory) -> None:
        self._controller.admit(self._motion, is_splice=first.time[0] > 0)
        check_ranges(self._robot, points.time, points.position, at_time, first.position[0])
        # A step in position is a speed too, whatever the velocities claim.
        steps = np.diff(points.position, axis=0) / np.diff(points.time)[:, None]
        check_peaks(self._robot, "speed", points.time, points.velocity, at_time)
        check_peaks(self._robot, "speed", points.time, steps, at_time)
