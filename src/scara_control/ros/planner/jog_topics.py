"""The topics by which a pendant or a joystick jogs the arm."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from experiment_io.errors import InputError, suggest
from experiment_io.text import printable
from plant_ros import qos
from plant_ros.stamps import to_nanoseconds
from scara_control.execution.jog_path import JOINTS, ROOT, TOOL, Jog
from scara_control.execution.jogging import SILENCE_NS, Jogger
from scara_control.model.kinematics import REST, Array, padded, plane_order
from scara_control.model.robot import Robot
from scara_control.ros.wire import topics


def serve_jog(node: Node, robot: Robot, jogger: Jogger) -> None:
    answers = node.create_publisher(String, topics.JOG_STATUS_TOPIC, qos.STREAM)
    logged = ""

    def receive(topic: str, read: Callable[[Any, Robot], Jog], message: Any) -> None:
        nonlocal logged
        try:
            stamp_ns = to_nanoseconds(message.header.stamp)
            if stamp_ns and (age_ns := node.get_clock().now().nanoseconds - stamp_ns) > SILENCE_NS:
                cause = f"the stamp is {age_ns / 1e9:.1g} s old; match the clocks, or leave it 0"
                raise InputError(topic, cause)
            jog = read(message, robot)
            if not all(abs(rate) < math.inf for rate in jog.rates):
                raise InputError(topic, "a value is not finite")
            answer = jogger.command(jog)
        except InputError as error:
            jogger.command(Jog(ROOT, REST))
            answer = str(error)
        if answer and answer != logged:
            node.get_logger().info(f"jog: {answer}")
        logged = answer
        answers.publish(String(data=answer))

    def touch(message: String) -> None:
        jogger.allow_touching(message.data.splitlines())

    # Only the newest command counts: one that waited in a queue is no longer held.
    for kind, topic, read in (
        (TwistStamped, topics.JOG_TOPIC, read_twist),
        (JointState, topics.JOG_JOINTS_TOPIC, _read_joint_rates),
    ):
        node.create_subscription(kind, topic, partial(receive, topic, read), qos.NEWEST_STATE)
    node.create_subscription(String, topics.JOG_TOUCH_TOPIC, touch, qos.NEWEST_STATE)


def read_twist(message: TwistStamped, robot: Robot) -> Jog:
    """A joystick has more axes than the arm, so turns about the level ones are left out."""
    frame, twist = message.header.frame_id, message.twist
    linear, angular = (np.array([v.x, v.y, v.z]) for v in (twist.linear, twist.angular))
    if frame == robot.tool_link:
        to_level = _level_axes(robot)
        linear, angular = to_level @ linear, to_level @ angular
    elif frame not in ("", robot.root_frame, topics.TOOL_HEADING_FRAME):
        known = f"'{robot.root_frame}' or '{robot.tool_link}'"
        raise InputError(
            topics.JOG_TOPIC, f"the frame must be {known}, but is '{printable(frame)}'"
        )
    axes = ROOT if frame in ("", robot.root_frame) else TOOL
    return Jog(axes, (*linear.tolist(), float(angular[robot.geometry.vertical])))


def _level_axes(robot: Robot) -> Array:
    """Return the matrix from the tool link's axes to the level ones that turn with its yaw."""
    up = np.array(robot.vertical_in_tool)
    sideways = np.cross(up, np.eye(3)[0 if abs(up[0]) < 0.9 else 1])
    sideways /= np.linalg.norm(sideways)
    matrix = np.empty((3, 3))
    matrix[list(plane_order(robot.geometry))] = np.cross(sideways, up), sideways, up
    return matrix


def _read_joint_rates(message: JointState, robot: Robot) -> Jog:
    topic, names = topics.JOG_JOINTS_TOPIC, robot.role_names
    if len(message.name) != len(message.velocity):
        raise InputError(topic, "needs a velocity for each name")
    for name in set(message.name) - set(names):
        raise InputError(topic, f"there is no joint '{printable(name)}'; {suggest(name, names)}")
    rates = dict(zip(message.name, message.velocity, strict=True))
    return Jog(JOINTS, padded(tuple(rates.get(name, 0.0) for name in names)))
