"""The plant node: the SCARA on the node that all plants share."""

from dataclasses import dataclass

from rclpy.node import Node

from experiment_io.settings import setting
from plant_ros.parameters import declare_settings
from plant_ros.plant_node import PlantNode
from scara_control.nodes.robot_parameters import declare_payload, declare_robot
from scara_control.settings.loop import LoopSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.plant import make_plant


@dataclass(frozen=True)
class PoseSettings:
    initial_position: tuple[float, ...] | None = setting(
        None, "Shoulder, elbow, slide and wrist at the start; a middle pose if unset", length=4
    )


def scara_plant_node(node: Node) -> PlantNode:
    robot = declare_robot(node)
    payload = declare_payload(node, robot)
    stops = declare_settings(node, PlantSettings)
    position = declare_settings(node, PoseSettings).initial_position or robot.home
    loop = declare_settings(node, LoopSettings)
    plant = make_plant(robot, payload, stops, position, loop.period_ns)
    return PlantNode(node, plant, loop.priority, payload=payload)
