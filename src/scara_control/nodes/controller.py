"""The controller node: answers each state with efforts, and takes motions between the ticks."""

from dataclasses import dataclass

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import RefusedError, ScaraControlError
from experiment_io.settings import setting
from plant_ros import qos
from plant_ros.control_link import ControlLink
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import take_priority
from plant_ros.status import READY, StatusPublisher
from scara_control.control.controller import Controller
from scara_control.control.reference import Reference
from scara_control.model.kinematics import Vector
from scara_control.nodes import wire
from scara_control.nodes.robot_parameters import declare_payload, declare_robot
from scara_control.nodes.windows import WindowCollector
from scara_control.planning.limits import at_time, check_peaks, check_ranges
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.loop import LoopSettings
from scara_control.trajectory import Trajectory

MOVING = "moving"

# How far, in m or rad, a motion's first point may be from the measured position.
_LARGEST_JUMP = 0.01


@dataclass(frozen=True)
class StartSettings:
    wait_for_motion: bool = setting(
        False, "Send no command, and so leave the brakes on, until the first motion has arrived"
    )
    settle_time: float = setting(
        0.25, "How long the arm is held before its first motion, in s", minimum=0, maximum=10
    )


class ControllerNode:
    def __init__(self, node: Node) -> None:
        self._robot = robot = declare_robot(node)
        for note in robot.notes:
            node.get_logger().info(note)
        payload = declare_payload(node, robot)
        gains = declare_settings(node, ControllerSettings)
        loop = declare_settings(node, LoopSettings)
        self._controller = Controller(robot, payload, gains, loop.period_ns)
        start = declare_settings(node, StartSettings)
        self._silent = start.wait_for_motion
        self._settle_ns = round(start.settle_time * 1e9 / loop.period_ns) * loop.period_ns
        self._first_command_ns: int | None = None
        self._pending: tuple[int, Reference] | None = None

        self._collector = WindowCollector(wire.JOINT_TOPIC, self._check_window)
        self._status = StatusPublisher(node, payload=payload)
        self._link = ControlLink(node, robot.joint_names, self._status, self._on_state)
        node.create_subscription(
            JointTrajectory, wire.JOINT_TOPIC, self._on_window, qos.QUEUE, raw=True
        )
        take_priority(loop.priority, node.get_namespace())

    def _on_state(self, now_ns: int, q: Vector, v: Vector) -> None:
        started = self._start_pending(now_ns, q) if self._pending else None
        if self._silent:
            return
        self._link.send(now_ns, self._controller.step(now_ns, q, v))

        # The command is on its way, so what follows does not delay it.
        if self._first_command_ns is None:
            self._first_command_ns = now_ns
        if started:
            self._status.enter(MOVING, **started)
        elif self._status.state == MOVING and not self._controller.moving:
            self._status.enter(READY)

    def _start_pending(self, now_ns: int, q: Vector) -> dict[str, int] | None:
        """Hand the motion that has arrived to the controller, and return the status values."""
        assert self._pending is not None
        (motion, reference), self._pending = self._pending, None
        for joint, first, measured in zip(self._robot.joints, reference.first, q, strict=False):
            if abs(first - measured) > _LARGEST_JUMP:
                cause = f"joint {joint.name} is at {measured:.4f}, and the motion starts at"
                self._status.refuse(RefusedError(f"{cause} {first:.4f} {joint.unit}"))
                return None
        first_ns = now_ns if self._first_command_ns is None else self._first_command_ns
        start_ns = max(now_ns, first_ns + self._settle_ns)
        self._controller.follow(reference, start_ns)
        self._silent = False
        return {"motion": motion, "start_ns": start_ns}

    def _on_window(self, data: bytes) -> None:
        try:
            window = wire.decode_joints(data, self._robot.joint_names)
            received = self._collector.add(window)
            if received:
                if self._controller.moving or self._pending:
                    raise RefusedError("the arm is still on its last motion")
                self._pending = window.stamp_ns, Reference(received.windows)
        except ScaraControlError as error:
            self._status.refuse(error)

    def _check_window(self, points: Trajectory, first: Trajectory) -> None:
        check_ranges(self._robot, points.time, points.position, at_time, first.position[0])
        # A step in position is a speed too, whatever the velocities claim.
        steps = np.diff(points.position, axis=0) / np.diff(points.time)[:, None]
        check_peaks(self._robot, "speed", points.time, points.velocity, at_time)
        check_peaks(self._robot, "speed", points.time, steps, at_time)
