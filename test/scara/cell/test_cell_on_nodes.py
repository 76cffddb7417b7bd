"""The cell as a parameter of the running planner."""

import pytest

import scara_control as api
from plant_ros.graph import run_graph
from scara_control.execution.experiment import Experiment
from scara_control.ros.graph import describe_graph


def test_the_planner_shows_its_cell_refuses_a_pose_and_travels(probe, light):
    from visualization_msgs.msg import MarkerArray

    from plant_ros.qos import LATCHED

    arm = Experiment.load(light, planner__cell="workcell", loop__one_process=True)
    start = tuple(light.inverse_kinematics((0.3, 0.05, 0.1, 0), "right"))
    shown = probe.listen(MarkerArray, "cell", LATCHED)
    with run_graph(describe_graph(arm, start, lockstep=True), probe.namespace):
        (wall,) = (m for m in probe.until(lambda: shown)[0].markers if m.ns == "wall")
        assert (wall.scale.x, wall.pose.position.y) == pytest.approx((0.3, 0.17))
        with api.Client(probe.namespace, timeout=120) as client:
            refused = client.move_to(0.3, 0.28, 0.1, 0)
            assert refused.reason.startswith("the pose: ")
            assert refused.reason.endswith("of the obstacle wall")
            assert client.run(api.ProgramBuilder().travel((0.3, 0.28, 0.1, 0))).done
