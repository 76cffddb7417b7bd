"""The NumPy view of trajectory messages against rclpy's own serialisation, and their windows."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from experiment_io import InputError
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.ros.wire import codec
from scara_control.ros.wire.notes import read_note

pytestmark = pytest.mark.usefixtures("ros")

STAMP = 1_800_000_000_123_456_789


def random_motion(count):
    motion = Trajectory(
        tick_times(count, 1_000_000), *np.random.default_rng(count).uniform(-3, 3, (3, count, 4))
    )
    motion.velocity[:1] = motion.velocity[-1:] = 0
    return motion


# The names' lengths decide the padding before the first point.
@pytest.mark.parametrize("padding", range(9))
@pytest.mark.parametrize("count", [0, 1, 5])
def test_joint_messages_agree_with_rclpy(padding, count):
    from rclpy.serialization import deserialize_message, serialize_message
    from trajectory_msgs.msg import JointTrajectory

    names, motion = ["a" + "x" * padding, "b", "é", "d"], random_motion(count)
    message = deserialize_message(
        codec.encode_joints(codec.Window(STAMP, motion), names), JointTrajectory
    )
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == divmod(STAMP, 10**9)
    assert (message.joint_names, len(message.points)) == (names, count)
    for row, point in enumerate(message.points):
        values = (point.positions, point.velocities, point.accelerations)
        assert_array_equal(values, [array[row] for array in motion.arrays[1:]])
        assert (len(point.effort), point.time_from_start.nanosec) == (0, row * 1_000_000)

    window = codec.decode_joints(serialize_message(message), names[::-1])
    assert window.stamp_ns == STAMP
    assert_array_equal(window.points.time, motion.time)
    assert_array_equal(window.points.arrays[1:], np.array(motion.arrays[1:])[:, :, ::-1])


@pytest.mark.parametrize("padding", range(9))
def test_task_messages_agree_with_rclpy(padding):
    from rclpy.serialization import deserialize_message, serialize_message
    from trajectory_msgs.msg import MultiDOFJointTrajectory

    frame, motion = "b" + "x" * padding, random_motion(3)
    message = deserialize_message(
        codec.encode_task(codec.Window(STAMP, motion), frame), MultiDOFJointTrajectory
    )
    assert (message.header.frame_id, message.joint_names) == (frame, ["tool"])
    for row, point in enumerate(message.points):
        place, turn = point.transforms[0].translation, point.transforms[0].rotation
        yaw = math.atan2(2 * turn.w * turn.z, 1 - 2 * turn.z**2)
        assert_allclose((place.x, place.y, place.z, yaw), motion.position[row], atol=1e-14)
        twists = (*point.velocities, *point.accelerations)
        for twist, rates in zip(twists, motion.arrays[2:], strict=True):
            linear = twist.linear
            assert_array_equal((linear.x, linear.y, linear.z, twist.angular.z), rates[row])
    points = codec.decode_task(serialize_message(message), frame).points
    assert_allclose(points.arrays[1:], motion.arrays[1:], rtol=0, atol=1e-14)


@pytest.mark.parametrize("row", [0, 1, 2])
@pytest.mark.parametrize("field", ["positions", "velocities", "accelerations", "effort"])
@pytest.mark.parametrize("length", [0, 3, 5])
def test_a_point_of_another_shape_is_never_misread(row, field, length):
    from rclpy.serialization import deserialize_message, serialize_message
    from trajectory_msgs.msg import JointTrajectory

    names = list("abcd")
    data = codec.encode_joints(codec.Window(0, random_motion(3)), names)
    message = deserialize_message(data, JointTrajectory)
    setattr(message.points[row], field, [1.0] * (length or 4 * (field == "effort")))
    with pytest.raises(InputError, match="each point must have 4 positions"):
        codec.decode_joints(serialize_message(message), names)


@pytest.mark.parametrize("count", [2, 101, 102, 350])
def test_windows_put_a_motion_together_only_when_it_is_closed(count):
    from scara_control.ros.wire.windows import WindowCollector, split

    motion, collector = random_motion(count), WindowCollector("topic")
    *incomplete, complete = (collector.add(window) for window in split(STAMP, motion))
    assert not any(incomplete)
    for joined, sent in zip(Trajectory.join(complete.windows).arrays, motion.arrays, strict=True):
        assert_array_equal(joined, sent)


@pytest.mark.parametrize(
    ("lost", "message"), [(0, "start at time 0"), (1, "window is missing"), (3, "end at rest")]
)
def test_a_lost_window_refuses_the_motion_once(lost, message):
    from scara_control.ros.wire.windows import WindowCollector, split

    motion, collector = random_motion(350), WindowCollector("topic")
    windows = list(split(STAMP, motion))
    del windows[lost]
    for window in windows[:lost]:
        assert collector.add(window) is None
    with pytest.raises(InputError, match=message):
        collector.add(windows[lost])
    assert not any(collector.add(window) for window in windows[lost + 1 :])
    assert collector.add(codec.Window(0, motion)), "stamp 0 is a whole motion"


EVENTS = (
    Event(0.0, "öffnen"),
    Event(0.1, None, Load(0.1 + 0.2), Load(0.0)),
    Event(0.349, "close", Load(2.0, (0.01, -0.02), 0.3), Load(2.0)),
)


def test_events_arrive_with_their_joint_setpoints():
    from rclpy.serialization import deserialize_message, serialize_message
    from trajectory_msgs.msg import JointTrajectory

    from scara_control.ros.wire.windows import WindowCollector, split

    collector, names = WindowCollector("topic"), list("abcd")
    for window in split(STAMP, random_motion(350), EVENTS):
        message = deserialize_message(codec.encode_joints(window, names), JointTrajectory)
        assert bool(message.header.frame_id) == bool(window.events)
        received = collector.add(codec.decode_joints(serialize_message(message), names))
    assert received.events == EVENTS


@pytest.mark.parametrize("names", ["abc", "abcd"])
def test_joints_events_and_load_arrive_with_their_task_setpoints(names):
    from rclpy.serialization import deserialize_message, serialize_message
    from trajectory_msgs.msg import MultiDOFJointTrajectory

    from scara_control.ros.wire.windows import WindowCollector, split_task

    collector, motion = WindowCollector("topic"), random_motion(350)
    for window in split_task(STAMP, motion, EVENTS, motion, Load(1.5)):
        data = codec.encode_task(window, "base", names)
        message = deserialize_message(data, MultiDOFJointTrajectory)
        for point in message.points[:1]:
            assert message.joint_names == ["tool", *names]
            values = [transform.translation.x for transform in point.transforms[1:]]
            assert values == window.joints.position[0, : len(names)].tolist()
        received = collector.add(codec.decode_task(serialize_message(message), "base", names))
    assert (received.events, received.load) == (EVENTS, Load(1.5))
    joints = np.array(Trajectory.join(received.joints).arrays[1:])
    assert_array_equal(joints[..., : len(names)], np.array(motion.arrays[1:])[..., : len(names)])


@pytest.mark.parametrize(
    "note", ["{", '{"events": [{}]}', '{"events": [{"time": NaN}]}', '{"load": {"mass": -1}}']
)
def test_a_broken_note_is_an_error(note):
    with pytest.raises(InputError, match="topic: its events cannot be read"):
        read_note(note, "topic")
