"""The robot that a node's parameters name."""

from rclpy.node import Node

from plant_ros.parameters import declare_settings
from scara_control.model.loading import load_robot
from scara_control.model.robot import Robot
from scara_control.settings import LoadSettings, RobotSettings


def declare_robot(node: Node) -> Robot:
    files = declare_settings(node, RobotSettings)
    return load_robot(files.robot, files.tool)


def declare_payload(node: Node, robot: Robot) -> float:
    payload = declare_settings(node, LoadSettings).payload
    return robot.payload if payload is None else payload
