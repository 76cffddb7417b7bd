"""All of a SCARA's nodes in one process."""

from rclpy.node import Node

from plant_ros.one_process import ComposedNodes
from scara_control.ros.clik import ClikNode
from scara_control.ros.controller.node import ControllerNode
from scara_control.ros.planner.node import PlannerNode
from scara_control.ros.plant.node import scara_plant_node
from scara_control.settings.driver import PLANT


class AllNodes:
    def __init__(self, node: Node) -> None:
        house = ComposedNodes(node)
        controller = house.add("controller")
        self.wind_down, self.close = ControllerNode(controller).wind_down, house.close
        if controller.get_parameter("driver").value == PLANT:
            scara_plant_node(house.add("plant"))
        house.start_in_thread({"planner": PlannerNode, "clik": ClikNode})
