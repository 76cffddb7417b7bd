"""cart_pendulum.launch.py under launch_testing: a swing-up for other lengths, and a clean exit."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="it comes only with ROS 2 itself")


@pytest.mark.launch_test
def generate_test_description():
    from launch import LaunchDescription, actions
    from launch_testing.actions import ReadyToTest

    from experiment_io.shipped import shipped

    out = tempfile.TemporaryDirectory()
    launch = actions.IncludeLaunchDescription(
        str(shipped("launch/cart_pendulum.launch.py")),
        launch_arguments=[
            ("lengths", "0.5,0.14"),
            ("lockstep", "true"),
            ("rviz", "false"),
            ("out", out.name),
        ],
    )
    return LaunchDescription([launch, ReadyToTest()]), {"out": out}


class TestSwingUp(unittest.TestCase):
    def test_both_pendulums_stand_in_the_report_and_for_rviz(self, proc_info, out):
        import rclpy
        from std_msgs.msg import String
        from tf2_msgs.msg import TFMessage

        from plant_ros.qos import LATCHED
        from plant_ros.spinning import open_node

        proc_info.assertWaitForShutdown(process="client", timeout=120)
        summary = json.loads(Path(out.name, "summary.json").read_text())
        assert (summary["cart"]["lengths"], summary["fault"]) == ([0.5, 0.14], None)
        assert summary["upright_s"] < min(1.8, summary["duration_s"] - 3)

        def receive(message_type, topic, qos):
            future = rclpy.Future()
            node.create_subscription(
                message_type, f"/cart_pendulum/{topic}", future.set_result, qos
            )
            for _ in range(100_000):
                if not future.done():
                    node.executor.spin_once(timeout_sec=0.001)
            return future.result()

        with open_node("viewer", []) as node:
            assert 'length="0.14"' in receive(String, "robot_description", LATCHED).data
            turns = {
                t.child_frame_id: t.transform.rotation
                for t in receive(TFMessage, "tf", 1).transforms
            }
        assert set(turns) == {"cart", "pendulum1", "pendulum2"}
        assert all(abs(turn.w) > 0.999 for turn in turns.values())


@launch_testing.post_shutdown_test()
class TestCleanExit(unittest.TestCase):
    def test_every_process_ends_with_status_0(self, proc_info):
        assert len(proc_info.process_names()) == 4
        launch_testing.asserts.assertExitCodes(proc_info)
