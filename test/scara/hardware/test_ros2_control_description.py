"""The course robot's description for ros2_control, by the rules of that project's parser."""

from xml.etree import ElementTree

import pytest
import yaml
from numpy.testing import assert_allclose

from experiment_io.errors import InputError
from scara_control.description.expansion import expand_xacro
from scara_control.model.kinematics import forward_kinematics

XACRO = "urdf/course_scara.ros2_control.xacro"


@pytest.mark.parametrize(
    ("arguments", "controller"),
    [
        ({}, "joint_trajectory_controller"),
        ({"interface": "effort", "plugin": "my_arm/Drives"}, "effort_controller"),
    ],
)
def test_the_hardware_has_what_its_controller_claims(root, robot, load, arguments, controller):
    text = expand_xacro(root / XACRO, arguments, ())
    assert load(text, tool="tool").identity == robot.identity
    (block,) = ElementTree.fromstring(text).findall("ros2_control")
    assert block.attrib == {"name": "course_scara", "type": "system"}
    assert [child.tag for child in block] == ["hardware"] + 4 * ["joint"]
    plugin = arguments.get("plugin", "mock_components/GenericSystem")
    assert block.findtext("hardware/plugin") == plugin

    sections = yaml.safe_load((root / "config/drivers/course_controllers.yaml").read_text())
    assert "type" in sections["/**/controller_manager"]["ros__parameters"][controller]
    claims = sections[f"/**/{controller}"]["ros__parameters"]
    joints = block.findall("joint")
    assert [joint.get("name") for joint in joints] == claims["joints"] == robot.role_names
    for joint in joints:
        commands = [entry.get("name") for entry in joint.findall("command_interface")]
        states = {entry.get("name") for entry in joint.findall("state_interface")}
        assert commands == claims.get("command_interfaces", [claims.get("interface_name")])
        assert states >= {"position", *claims.get("state_interfaces", [])}

    start = [float(j.findtext("state_interface[@name='position']/param")) for j in joints]
    assert_allclose(forward_kinematics(robot.geometry, start), (0, -0.8, 0, 0), atol=1e-8)


def test_another_interface_is_refused(root):
    with pytest.raises(InputError, match="interface must be position or effort, but is velocity"):
        expand_xacro(root / XACRO, {"interface": "velocity"}, ())
