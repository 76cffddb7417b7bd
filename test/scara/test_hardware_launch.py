"""hardware.launch.py under launch_testing, with the plant standing in for a trajectory driver."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

REASON = "launch_testing comes only with a ROS 2 installation"
launch_testing = pytest.importorskip("launch_testing", reason=REASON)


@pytest.mark.launch_test
def generate_test_description():
    from ament_index_python.packages import get_package_share_path
    from launch import LaunchDescription
    from launch.actions import IncludeLaunchDescription
    from launch_ros.actions import Node
    from launch_testing.actions import ReadyToTest

    folder = tempfile.TemporaryDirectory()
    # A stand-in in Python, on a busy machine, is not as punctual as a driver.
    patient = Path(folder.name, "patient.yaml")
    patient.write_text("/**/controller: {ros__parameters: {feedback_timeout: 2.0, max_lag: 1.0}}")
    habits = {"mode": "servo", "feedback_rate": 125.0, "feedback_velocity": "zero"}
    arm = Node(
        package="scara_control", executable="scara_plant", namespace="arm", parameters=[habits]
    )
    arguments = {
        "program": "course",
        "settings": f"denso,{patient}",
        "states": "/arm/joint_feedback",
        "commands": "/arm/joint_trajectory_controller/joint_trajectory",
        "approach": "true",
        "rviz": "false",
        "out": folder.name,
    }
    file = get_package_share_path("scara_control") / "launch/hardware.launch.py"
    include = IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return LaunchDescription([arm, include, ReadyToTest()]), {"folder": folder}


class TestDriver(unittest.TestCase):
    def test_the_arm_is_led_to_the_start_and_through_the_course(self, proc_info, folder):
        proc_info.assertWaitForShutdown(process="client", timeout=120)
        summary = json.loads(Path(folder.name, "summary.json").read_text())
        assert (summary["driver"], summary["fault"]) == ("trajectory", None)
        last = Path(folder.name, "log.csv").read_text().splitlines()[-1].split(",")
        assert list(map(float, last[5:8])) == pytest.approx([0.8, 0, 0], abs=0.005)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        for process in ("client", "scara_planner", "scara_clik", "scara_controller"):
            launch_testing.asserts.assertExitCodes(proc_info, process=process)
