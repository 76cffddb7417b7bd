"""scara.launch.py under launch_testing: the course runs, and every process exits cleanly."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

REASON = "launch_testing comes only with a ROS 2 installation"
launch_testing = pytest.importorskip("launch_testing", reason=REASON)

NODES = ["scara_planner", "scara_clik", "scara_controller", "scara_plant", "robot_state_publisher"]


@pytest.mark.launch_test
@launch_testing.parametrize("assumed_payload, peak_error", [("7", 3.5e-6), ("2", 4.0e-3)])
def generate_test_description(assumed_payload, peak_error):
    from ament_index_python.packages import get_package_share_path
    from launch import LaunchDescription
    from launch.actions import IncludeLaunchDescription
    from launch_testing.actions import ReadyToTest

    folder = tempfile.TemporaryDirectory()
    arguments = {"rviz": "false", "lockstep": "true", "out": folder.name}
    arguments |= {"payload": "7", "assumed_payload": assumed_payload}
    file = get_package_share_path("scara_control") / "launch/scara.launch.py"
    include = IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return LaunchDescription([include, ReadyToTest()]), {"folder": folder}


class TestCourse(unittest.TestCase):
    def test_the_course_is_run_and_reported(self, proc_info, folder, peak_error):
        proc_info.assertWaitForShutdown(process="client", timeout=120)
        summary = json.loads(Path(folder.name, "summary.json").read_text())
        assert (summary["ticks"], summary["late_ticks"], summary["payload_kg"]) == (4001, 0, 7)
        # The course's published errors, for a load that is known or 5 kg off; 2 kg change little.
        assert summary["peak_error_m"] == pytest.approx(peak_error, rel=0.1)
        assert Path(folder.name, "report.html").is_file()

    def test_the_state_publisher_serves_rviz_inside_the_namespace(self):
        import rclpy
        from std_msgs.msg import String
        from tf2_msgs.msg import TFMessage

        from plant_ros.qos import LATCHED
        from plant_ros.spinning import open_node

        with open_node("viewer", []) as node:
            transforms, description = rclpy.Future(), rclpy.Future()
            node.create_subscription(TFMessage, "/scara/tf", transforms.set_result, 1)
            node.create_subscription(
                String, "/scara/robot_description", description.set_result, LATCHED
            )
            for _ in range(100_000):
                if not (transforms.done() and description.done()):
                    node.executor.spin_once(timeout_sec=0.001)
            links = {transform.child_frame_id for transform in transforms.result().transforms}
            assert links == {"upper_arm", "forearm", "quill", "gripper"}
            assert '<robot name="course_scara">' in description.result().data
            assert not node.count_publishers("/joint_states") + node.count_publishers("/tf")


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        for process in ["client", *NODES]:
            launch_testing.asserts.assertExitCodes(proc_info, process=process)
