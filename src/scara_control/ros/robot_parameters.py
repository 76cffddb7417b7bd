"""The robot that a node's parameters name."""

import dataclasses
from dataclasses import dataclass

from rclpy.node import Node
from std_msgs.msg import String

from experiment_io.settings import setting
from plant_ros import qos
from plant_ros.parameters import declare_settings
from plant_ros.spinning import spin_once
from scara_control.description.loading import load_robot
from scara_control.model.robot import Robot
from scara_control.settings.robot import LoadSettings, RobotSettings


@dataclass(frozen=True)
class TopicSettings:
    description_topic: str | None = setting(
        None, "A latched topic to wait for the URDF on, such as robot_description"
    )


def declare_robot(node: Node) -> Robot:
    files = declare_settings(node, RobotSettings)
    if topic := declare_settings(node, TopicSettings).description_topic:
        node.get_logger().info(f"waiting for the URDF on {topic}")
        received: list[String] = []
        node.create_subscription(String, topic, received.append, qos.LATCHED)
        while not received:
            spin_once(node)
        files = dataclasses.replace(files, robot_description=received[0].data or " ")
    return load_robot(files)


def declare_payload(node: Node, robot: Robot) -> float:
    payload = declare_settings(node, LoadSettings).payload
    return robot.masses.payload if payload is None else payload
