"""RViz 2 says nothing about a layout that fits no topic, so each is held against live nodes."""

import importlib.util
import math
import signal
import subprocess

import numpy as np
import pinocchio
import pytest
import yaml

from cart_pendulum_sim.simulation import experiment as cart
from cart_pendulum_sim.simulation import graph as cart_graph
from horseshoe_sim.simulation import experiment as horseshoe
from plant_ros.graph import run_graph
from scara_control.execution import experiment as scara
from scara_control.ros import graph as scara_graph

# What each of RViz's plugins reads or, for a tool, writes.
TYPES = {
    "rviz_default_plugins/Grid": None,
    "rviz_default_plugins/MoveCamera": None,
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
    "rviz_default_plugins/Path": "nav_msgs/msg/Path",
    "rviz_default_plugins/RobotModel": "std_msgs/msg/String",
    "rviz_default_plugins/SetGoal": "geometry_msgs/msg/PoseStamped",
}
GRAPHS = {
    "scara": lambda: scara_graph.describe_graph(scara.Experiment.load(), None, True),
    "cart_pendulum": lambda: cart_graph.describe_graph(cart.Experiment.load("free"), True),
    "horseshoe": lambda: horseshoe.Experiment.load().describe_graph(True),
}


@pytest.fixture
def layout(root, system):
    return yaml.safe_load((root / f"config/{system}.rviz").read_text())["Visualization Manager"]


def topic_of(plugin):
    """Return the name and the QoS that RViz would use."""
    from rclpy import qos

    block = plugin.get("Topic") or plugin["Description Topic"]
    policies = {
        kind.lower(): getattr(qos, f"{kind}Policy")[
            block[f"{kind} Policy"].upper().replace(" ", "_")
        ]
        for kind in ("History", "Reliability", "Durability")
    }
    return block["Value"], qos.QoSProfile(depth=block["Depth"], **policies)


def check_plugin(probe, plugin, writes=False):
    """Open the topic as RViz would, and wait for DDS to match it."""
    (topic, ours), node = topic_of(plugin), probe.node
    find = node.get_subscriptions_info_by_topic if writes else node.get_publishers_info_by_topic
    (peer,) = probe.until(lambda: find(f"{probe.namespace}/{topic}"))
    assert peer.topic_type == TYPES[plugin["Class"]]
    # A volatile reader matches a latched topic too, but misses what came before RViz started.
    assert ours.durability == peer.qos_profile.durability, topic
    package, _, name = peer.topic_type.split("/")
    kind = getattr(importlib.import_module(f"{package}.msg"), name)
    if writes:
        probe.until(node.create_publisher(kind, topic, ours).get_subscription_count)
    else:
        probe.until(node.create_subscription(kind, topic, lambda _: None, ours).get_publisher_count)


def check_frames(probe, layout, urdf):
    """The fixed frame is the URDF's root, and every joint that its other frames need is sent."""
    from sensor_msgs.msg import JointState

    model, states = pinocchio.buildModelFromXML(urdf), probe.listen(JointState, "joint_states")
    assert model.frames[1].name == layout["Global Options"]["Fixed Frame"]
    assert set(probe.until(lambda: states)[0].name) == set(model.names[1:])


def test_the_nodes_serve_the_layout(probe, root, system, layout):
    urdf = root / "urdf" / f"{system.replace('scara', 'course_scara')}.urdf"
    with run_graph(GRAPHS[system](), probe.namespace):
        check_frames(probe, layout, urdf.read_text())
        for plugin in layout["Displays"] + layout["Tools"]:
            # The robot's description comes from robot_state_publisher: see the test of the launch.
            if TYPES[plugin["Class"]] and "Description Topic" not in plugin:
                check_plugin(probe, plugin, writes=plugin in layout["Tools"])


@pytest.mark.skipif(
    not importlib.util.find_spec("ros2launch"),
    reason="robot_state_publisher comes only with a ROS 2 installation",
)
def test_the_launch_describes_the_robot_to_the_layout(probe, system, layout, tmp_path):
    from std_msgs.msg import String

    (display,) = (plugin for plugin in layout["Displays"] if "Description Topic" in plugin)
    command = ["ros2", "launch", "scara_control", f"{system}.launch.py", "rviz:=false"]
    command += ["lockstep:=true", f"namespace:={probe.namespace}"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as launch:
        try:
            check_plugin(probe, display)
            descriptions = probe.listen(String, *topic_of(display))
            check_frames(probe, layout, probe.until(lambda: descriptions)[0].data)
            probe.until(lambda: probe.node.count_publishers(f"{probe.namespace}/tf"))
        finally:
            launch.send_signal(signal.SIGINT)


@pytest.mark.parametrize("system", ["scara"])
def test_the_goal_tool_moves_the_arm_at_its_height(probe, layout):
    from geometry_msgs.msg import PoseStamped
    from sensor_msgs.msg import JointState

    (tool,) = (tool for tool in layout["Tools"] if tool["Class"].endswith("SetGoal"))
    goal, yaw = PoseStamped(), 0.3
    goal.header.frame_id = layout["Global Options"]["Fixed Frame"]
    goal.header.stamp = probe.node.get_clock().now().to_msg()
    goal.pose.position.x, goal.pose.position.y = 0.6, -0.5
    goal.pose.orientation.z, goal.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)

    def pose(state):
        theta1, theta2, d3, theta4 = state.position
        xy = (np.exp(1j * theta1) + np.exp(1j * (theta1 + theta2))) / 2
        return np.array([xy.real, xy.imag, 1 - d3, theta1 + theta2 + theta4])

    with run_graph(GRAPHS["scara"](), probe.namespace):
        states = probe.listen(JointState, "joint_states")
        publisher = probe.node.create_publisher(PoseStamped, *topic_of(tool))
        probe.until(lambda: probe.state("planner") == probe.state("controller") == "ready")
        probe.until(lambda: states and publisher.get_subscription_count())
        height = pose(states[-1])[2]
        assert height > 0.1
        publisher.publish(goal)
        probe.until(lambda: np.abs(pose(states[-1]) - (0.6, -0.5, height, yaw)).max() < 1e-4)
