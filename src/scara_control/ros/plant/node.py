"""The plant node: the SCARA on the node that all plants share, as itself or as a driver."""

from dataclasses import dataclass

from rclpy.node import Node

from experiment_io.settings import setting
from plant_ros.parameters import declare_settings
from plant_ros.plant_node import PlantNode, SimulatedPlant
from scara_control.ros.plant.effort_nodes import ForwardCommandNode, ScaraPlantNode
from scara_control.ros.plant.servo_node import ServoNode
from scara_control.ros.robot_parameters import declare_payload, declare_robot
from scara_control.settings.loop import LoopSettings
from scara_control.settings.mock import FORWARD_COMMAND, JOINT_STATE, SERVO, MockSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.mock.servo import weightless_plant
from scara_control.simulation.plant import make_plant

_NODES = {JOINT_STATE: ScaraPlantNode, FORWARD_COMMAND: ForwardCommandNode, SERVO: ServoNode}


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
    mock = declare_settings(node, MockSettings)
    plant: SimulatedPlant
    if mock.mode == SERVO and robot.problems:
        node.get_logger().info(f"{robot.name} has no dynamics, so its joints move as unit masses")
        plant = weightless_plant(robot, position, loop.period_ns)
    else:
        servoed = mock.mode == SERVO and not mock.feed_forward
        plant = make_plant(robot, payload, stops, position, loop.period_ns, servoed)
    return _NODES[mock.mode](node, plant, robot, mock, loop, payload)
