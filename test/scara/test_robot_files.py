"""Robot files that cannot be used say why."""

import pytest

from experiment_io import InputError
from scara_control.model.loading import load_robot


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "</robt>", r"arm.urdf, line \d+: not valid XML: mismatched tag"),
        ('<mass value="10"/>', '<mass value="ten"/>', r"mass \[ten\] is not a float.*quill"),
        ('<axis xyz="0 0 -1"/>', '<axis xyz="0 1 0"/>', "'d3' is 90° off"),
        ('type="prismatic"', 'type="revolute"', "4 revolute and 0 prismatic"),
        ('effort="600"', 'effort="0"', "'d3' needs a <limit>.*effort 0"),
        ('<origin xyz="0.5 0 0.13"/>', '<origin xyz="0 0 0.13"/>', "axes coincide"),
        ('izz="1"', 'izz="0"', "'theta4' moves no mass"),
        ('<link name="tool"/>', '<link name="tool"/><link name="x"/>', "Two root links"),
        ("<robot ", '<!DOCTYPE robot [<!ENTITY a "b">]><robot ', "entities are not read"),
    ],
)
def test_broken_urdf(robot, tmp_path, capfd, old, new, message):
    assert old in robot.urdf
    (tmp_path / "arm.urdf").write_text(robot.urdf.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_robot(str(tmp_path / "arm.urdf"))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tool: tol", "line 2: the robot has no link 'tol'; did you mean 'tool'"),
        ("joints: {d4: {}}", "line 2: unknown key 'd4' in joints"),
        ("joints: {d3: {rotor_inertia: -1}}", "line 2: rotor_inertia must not be negative"),
        ("payload_link: forearm", "'forearm' must be fixed to the tool"),
        ("format: 2\nmotors: []", "line 2: format 2 is unknown"),
    ],
)
def test_broken_robot_yaml(robot, tmp_path, line, message):
    (tmp_path / "arm.urdf").write_text(robot.urdf)
    (tmp_path / "arm.yaml").write_text(f"urdf: arm.urdf\n{line}\n")
    with pytest.raises(InputError, match=message):
        load_robot(str(tmp_path / "arm.yaml"))


def test_several_end_links_need_a_tool_and_side_branches_keep_their_mass(robot, tmp_path):
    finger = """<link name="finger"><inertial><mass value="2"/>
        <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="grip" type="prismatic"><parent link="gripper"/><child link="finger"/>
        <limit lower="0" upper="1" effort="1" velocity="1"/></joint></robot>"""
    path = tmp_path / "arm.urdf"
    path.write_text(robot.urdf.replace("</robot>", finger))
    with pytest.raises(InputError, match=r"--tool: (finger, payload|payload, finger)"):
        load_robot(str(path))
    assert load_robot(str(path), "tool").lifted_mass == pytest.approx(10 + 5 + 2)
