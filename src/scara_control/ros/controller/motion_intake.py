"""The controller's end of ``joint_setpoints``: checks each window between two ticks."""

import time

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.status import StatusPublisher
from scara_control.execution.controller import HEAD_START, Controller, Setpoints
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
        # A torque loop has no time to spare for minutes of setpoints, so it takes them at rest.
        self._starts_early = not controller.output.holds_the_arm
        # A long motion that the controller has, while the rest of it is still coming.
        self._begun: Setpoints | None = None
        node.create_subscription(
            JointTrajectory, codec.JOINT_TOPIC, self._on_window, qos.QUEUE, raw=True
        )

    def gave_up(self, timeout: float) -> bool:
        """Drop a motion whose windows stopped coming ``timeout`` seconds ago, and say so."""
        self._forget_ended()
        # The controller itself watches how much of a motion that has begun is in hand.
        if self._begun:
            return False
        if not self._collector.is_waiting or time.monotonic() < self._last_window_at + timeout:
            return False
        self._collector.abandon()
        return True

    def _forget_ended(self) -> None:
        if self._begun and not self._controller.is_on(self._begun.motion):
            if self._collector.so_far(self._begun.motion):
                self._collector.abandon()
            self._begun = None

    def _on_window(self, data: bytes) -> None:
        try:
            window = codec.decode_joints(data, self._robot.role_names)
        except ScaraControlError as error:
            self._status.refuse(error, motion="")
            return
        self._forget_ended()
        self._motion, self._last_window_at = window.stamp_ns, time.monotonic()
        try:
            whole = self._collector.add(window)
            if windows := whole or self._collector.so_far(self._motion):
                self._pass_on(windows, is_complete=whole is not None)
        except ScaraControlError as error:
            self._events.discard()
            self._status.refuse(error, motion=self._motion)
            if self._is_of_begun:
                self._controller.stop(f"the rest of the motion was refused: {error}")

    @property
    def _is_of_begun(self) -> bool:
        return self._begun is not None and self._begun.motion == self._motion

    def _pass_on(self, windows: list[Trajectory], is_complete: bool) -> None:
        first, last = windows[0].time[0], windows[-1].time[-1]
        begun = self._begun if self._is_of_begun else None
        has_head_start = self._starts_early and first == 0 and last > HEAD_START
        if not (is_complete or has_head_start):
            return
        events = begun.events if begun else self._events.take(self._motion)
        if events and (events[0].time < first or (is_complete and events[-1].time > last)):
            raise InputError(codec.JOINT_TOPIC, "an event lies outside the motion's times")
        setpoints = Setpoints(self._motion, windows, events, is_complete)
        (self._controller.extend if begun else self._controller.submit)(setpoints)
        self._begun = None if is_complete else setpoints

    def _check(self, points: Trajectory, first: Trajectory) -> None:
        if not self._is_of_begun:
            self._controller.admit(self._motion, is_splice=first.time[0] > 0)
        check_ranges(self._robot, points.time, points.position, at_time, first.position[0])
        # A step in position is a speed too, whatever the velocities claim.
        steps = np.diff(points.position, axis=0) / np.diff(points.time)[:, None]
        check_peaks(self._robot, "speed", points.time, points.velocity, at_time)
        check_peaks(self._robot, "speed", points.time, steps, at_time)
