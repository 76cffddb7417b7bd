"""horseshoe.launch.py under launch_testing: a ringer, which RViz could show, and a clean exit."""

import json
import math
import tempfile
import time
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="it comes only with ROS 2")


@pytest.mark.launch_test
def generate_test_description():
    from launch import LaunchDescription
    from launch.actions import IncludeLaunchDescription

    from experiment_io.shipped import shipped

    out = tempfile.TemporaryDirectory()
    arguments = [("angle", "5"), ("lockstep", "true"), ("rviz", "false"), ("out", out.name)]
    throw = IncludeLaunchDescription(
        str(shipped("launch/horseshoe.launch.py")), launch_arguments=arguments
    )
    return LaunchDescription([throw, launch_testing.actions.ReadyToTest()]), {"out": out}


class TestThrow(unittest.TestCase):
    def test_the_shoe_rests_where_the_log_and_the_transforms_say(self, proc_info, out):
        from tf2_msgs.msg import TFMessage

        from plant_ros.spinning import open_node

        proc_info.assertWaitForShutdown(process="client", timeout=120)
        summary = json.loads(Path(out.name, "summary.json").read_text())
        assert (summary["ringer"], summary["settings"]["angle"]) == (True, 5)
        last = Path(out.name, "log.csv").read_text().splitlines()[-1]
        _, x, y, theta, *_ = map(float, last.split(","))

        messages, deadline = [], time.monotonic() + 120
        with open_node("viewer", []) as node:
            node.create_subscription(TFMessage, "/horseshoe/tf", messages.append, 1)
            while not messages and time.monotonic() < deadline:
                node.executor.spin_once(timeout_sec=0.02)
        links = {t.child_frame_id: t.transform for t in messages[0].transforms}
        assert links["x_carriage"].translation.x == pytest.approx(x)
        assert links["y_carriage"].translation.y == pytest.approx(y)
        turn = links["shoe"].rotation
        assert math.cos(2 * math.atan2(turn.z, turn.w) - theta) == pytest.approx(1)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_every_process_ends_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
