"""What ros2_control needs to stand in for a robot: mock hardware, and a trajectory controller."""

from typing import Any
from xml.etree.ElementTree import SubElement, fromstring, tostring

import yaml

from experiment_io.shipped import shipped
from scara_control.model.robot import Robot

CONTROLLERS = ("joint_state_broadcaster", "joint_trajectory_controller")


def mock_description(robot: Robot) -> str:
    """Return the URDF with hardware that starts at home, and is always where it is told to be."""
    urdf = fromstring(robot.urdf)
    # These would load the real arm's driver.
    for hardware in urdf.findall("ros2_control"):
        urdf.remove(hardware)
    system = SubElement(urdf, "ros2_control", name="mock", type="system")
    SubElement(SubElement(system, "hardware"), "plugin").text = "mock_components/GenericSystem"
    for name, position in zip(robot.role_names, robot.home, strict=False):
        joint = SubElement(system, "joint", name=name)
        SubElement(joint, "command_interface", name="position")
        state = SubElement(joint, "state_interface", name="position")
        SubElement(state, "param", name="initial_value").text = repr(float(position))
    return tostring(urdf, encoding="unicode")


def mock_controllers(robot: Robot) -> Any:
    """Return the course robot's parameters for ros2_control_node, with this robot's joints."""
    nodes = yaml.safe_load(shipped("config/drivers/course_controllers.yaml").read_bytes())
    for node in nodes.values():
        if "joints" in node["ros__parameters"]:
            node["ros__parameters"]["joints"] = list(robot.joint_names)
    return nodes
