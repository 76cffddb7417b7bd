"""What mock.launch.py gives ros2_control, and a run on it where that is installed."""

import dataclasses
import importlib.util
import json
import subprocess
from xml.etree import ElementTree

import pytest

import scara_control
from scara_control.ros.mock_hardware import mock_controllers, mock_description


def test_the_robots_own_hardware_is_replaced_by_the_mock():
    light = scara_control.load_robot("light")
    real = "<ros2_control><hardware><plugin>vendor/Arm</plugin></hardware></ros2_control></robot>"
    robot = dataclasses.replace(light, urdf=light.urdf.replace("</robot>", real))
    urdf = ElementTree.fromstring(mock_description(robot))
    plugins = [plugin.text for plugin in urdf.findall("ros2_control/hardware/plugin")]
    assert plugins == ["mock_components/GenericSystem"]
    starts = {
        j.get("name"): float(j.findtext("*/param")) for j in urdf.findall("ros2_control/joint")
    }
    assert starts == dict(zip(robot.role_names, robot.home, strict=True))
    controller = mock_controllers(robot)["/**/joint_trajectory_controller"]
    assert controller["ros__parameters"]["joints"] == list(robot.joint_names)


@pytest.mark.skipif(
    not importlib.util.find_spec("controller_manager"), reason="needs ros2_control installed"
)
def test_the_course_runs_on_the_real_trajectory_controller(tmp_path, read_table):
    # Python on a busy machine is not as punctual as a driver.
    patient = "/**/controller: {ros__parameters: {feedback_timeout: 2.0, splice_lead: 1.0}}"
    (tmp_path / "patient.yaml").write_text(patient)
    command = ["ros2", "launch", "scara_control", "mock.launch.py", "settings:=patient.yaml"]
    command += ["rviz:=false", "exit_when_done:=true", "out:=out"]
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=120, check=True)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["driver"], summary["fault"]) == ("trajectory", None)
    log = read_table(tmp_path / "out/log.csv")
    end = [log[f"q.{joint}"][-1] for joint in ("theta1", "theta2", "d3", "theta4")]
    assert scara_control.load_robot().forward_kinematics(end) == pytest.approx(
        (0.8, 0, 0, 0), abs=0.002
    )
