"""The quick JointState codec against rclpy's own."""

import numpy as np
import pytest

from plant_ros.joint_wire import JointDecoder, JointEncoder

pytestmark = pytest.mark.usefixtures("ros")

FIELDS = ("position", "velocity", "effort")


def random_messages():
    from sensor_msgs.msg import JointState

    rng = np.random.default_rng(0)
    for _ in range(400):
        names = ["a", "bb", "théta", "other", "x" * int(rng.integers(1, 9))][: rng.integers(2, 6)]
        message = JointState(name=rng.permutation(names).tolist())
        message.header.frame_id = "f" * int(rng.integers(0, 9))
        message.header.stamp.sec, message.header.stamp.nanosec = rng.integers(0, 10**9, 2).tolist()
        for field in FIELDS:
            setattr(message, field, rng.normal(size=rng.choice([0, 1, *[len(names)] * 3])).tolist())
        yield message, message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def test_rclpy_reads_what_is_written():
    from rclpy.serialization import deserialize_message

    for message, stamp_ns in random_messages():
        encoder = JointEncoder(message.name)
        encoder.encode(1, effort=[2.0])
        values = [getattr(message, field) for field in FIELDS]
        message.header.frame_id = ""
        data = encoder.encode(stamp_ns, *values)
        assert deserialize_message(data, type(message)) == message


@pytest.mark.parametrize("wanted", [["théta", "a", "bb"], ["bb"]])
def test_joints_are_picked_by_name_from_what_rclpy_writes(wanted):
    from rclpy.serialization import serialize_message

    decoder = JointDecoder(wanted)
    for message, stamp_ns in random_messages():
        expected = [stamp_ns]
        for field in FIELDS:
            values = getattr(message, field)
            named = dict(zip(message.name, values, strict=False))
            whole = len(values) == len(message.name) and set(wanted) <= set(named)
            expected.append(tuple(named[name] for name in wanted) if whole else None)
        data = serialize_message(message)
        assert list(decoder.decode(data)) == list(decoder.decode(data)) == expected
        assert decoder.decode(data[:15]).position is None
