"""Xacro files, without a ROS installation to find their packages."""

import pytest

from experiment_io import InputError
from scara_control.description.loading import load_robot
from scara_control.settings.robot import RobotSettings

HEAD = '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">'


@pytest.fixture
def xacro_file(tmp_path, course_urdf):
    """The course robot in a package, with the forearm's length as an argument."""
    (tmp_path / "checkout/urdf").mkdir(parents=True)
    (tmp_path / "checkout/package.xml").write_text("<package><name>my_arm</name></package>")
    body = course_urdf.replace('<robot name="course_scara">', HEAD)
    body = body.replace('xyz="0.5 0 -0.06"', 'xyz="${forearm / 1000} 0 -0.06"')
    body = body.replace('<box size="0.1 0.1 0.09"/>', '<mesh filename="$(find meshes)/a.stl"/>')
    (tmp_path / "checkout/urdf/body.xacro").write_text(body)
    path = tmp_path / "checkout/urdf/arm.urdf.xacro"
    path.write_text(
        f'{HEAD}<xacro:arg name="forearm" default="500"/>'
        '<xacro:property name="forearm" value="$(arg forearm)"/>'
        '<xacro:include filename="$(find my_arm)/urdf/body.xacro"/></robot>'
    )
    return path


def test_arguments_come_from_the_yaml_and_then_the_option(xacro_file):
    yaml = xacro_file.with_name("arm.yaml")
    yaml.write_text(f"urdf: {xacro_file.name}\nxacro_args: {{forearm: 300}}")
    for file, arguments, length in (
        (xacro_file, None, 0.5),
        (yaml, None, 0.3),
        (yaml, "forearm:=400", 0.4),
    ):
        robot = load_robot(RobotSettings(str(file), xacro_args=arguments))
        assert robot.geometry.forearm_length == pytest.approx(length)


@pytest.mark.parametrize(
    ("arguments", "old", "new", "message"),
    [
        ("forarm:=1", "", "", "no argument 'forarm'; did you mean 'forearm'"),
        ("forearm=1", "", "", "must be pairs like name:=value"),
        (None, "my_arm", "other", "xacro failed: No such file.*package-not-found/other"),
        (None, "$(arg forearm)", "${'x' * 10**10}", "xacro failed"),
        (
            None,
            "</robot>",
            '<xacro:macro name="m"><xacro:m/><xacro:m/></xacro:macro><xacro:m/></robot>',
            "xacro failed: maximum recursion",
        ),
    ],
)
def test_failures_are_named(xacro_file, arguments, old, new, message):
    xacro_file.write_text(xacro_file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_robot(RobotSettings(str(xacro_file), xacro_args=arguments))


def test_a_package_is_found_deeper_in_the_workspace_or_on_a_search_path(xacro_file, monkeypatch):
    root = xacro_file.parents[2]
    for folder in ("ws/cell/urdf", "ws/stack", "far/away/from/it/all"):
        (root / folder).mkdir(parents=True)
    (root / "ws/cell/package.xml").write_text("<package><name>cell</name></package>")
    cell = xacro_file.rename(root / "ws/cell/urdf/cell.xacro")
    package = (root / "checkout").rename(root / "ws/stack/checkout")
    assert load_robot(RobotSettings(str(cell))).name == "arm"

    package.rename(root / "far/away/from/it/all/checkout")
    with pytest.raises(InputError, match="ROS_PACKAGE_PATH or a YAML's 'package_path'"):
        load_robot(RobotSettings(str(cell)))
    (root / "arm.yaml").write_text("urdf: ws/cell/urdf/cell.xacro\npackage_path: far/away/from")
    assert load_robot(RobotSettings(str(root / "arm.yaml"))).name == "arm"
    monkeypatch.setenv("ROS_PACKAGE_PATH", f"/absent:{root}/far/away/from/it")
    assert load_robot(RobotSettings(str(cell))).name == "arm"
