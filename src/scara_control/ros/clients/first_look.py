"""Where an arm is, before anything is started or sent."""

import time

from sensor_msgs.msg import JointState

from experiment_io.errors import InputError, RunFaultError
from plant_ros import discovery, graph, qos
from plant_ros.joint_states import JointReader
from plant_ros.signals import catch_signals
from plant_ros.spinning import open_node, spin_once
from scara_control.model.kinematics import Vector, padded


def read_position(namespace: str, topic: str, joints: list[str], seconds: float) -> Vector:
    """Return the first finite positions of ``joints`` that come on ``topic``."""
    arguments = ["onlooker", *graph.ros_arguments(namespace)]
    with catch_signals(), open_node("onlooker", arguments, has_peers=True) as node:
        reader, topic = JointReader(node, topic, joints), node.resolve_topic_name(topic)
        found: list[Vector] = []
        names: set[str] = set()

        def receive(message: JointState) -> None:
            names.update(message.name)
            if position := reader.finite(message, "position"):
                found.append(position)

        node.create_subscription(JointState, topic, receive, qos.NEWEST_STATE)
        deadline = time.monotonic() + seconds
        while not found and time.monotonic() < deadline:
            spin_once(node)
    if found:
        return padded(found[0])
    if not names:
        raise RunFaultError(
            f"no joint states have come on {topic} in {seconds:g} s. Is it running, with this "
            f"ROS_DOMAIN_ID? For another host, set {discovery.REQUEST_VARIABLE}=SUBNET"
        )
    if missing := [joint for joint in joints if joint not in names]:
        cause = f"has the joints {sorted(names)}, but not {missing}; give that arm as --robot"
        raise InputError(topic, cause)
    raise RunFaultError(f"no state on {topic} had finite positions of {joints} in {seconds:g} s")
