"""The NumPy view of trajectory messages against rclpy's own serialisation, and their windows."""

import math
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from experiment_io import InputError
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.ros.wire import codec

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
    for joined, sent in zip(Trajectory.join(complete).arrays, motion.arrays, strict=True):
        assert_array_equal(joined, sent)


@pytest.mark.parametrize(("lost", "message"), [(1, "window is missing"), (3, "end at rest")])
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


def test_a_series_that_starts_later_is_a_splice_even_after_a_refused_one():
    from scara_control.ros.wire.windows import WindowCollector, split

    motion, collector = random_motion(1600), WindowCollector("topic")
    with pytest.raises(InputError, match="start at time 0"):
        collector.add(codec.Window(0, motion[50:]))
    first, _, *rest = split(STAMP, motion[20:])
    collector.add(first)
    with pytest.raises(InputError, match="window is missing"):
        collector.add(rest[0])
    *_, complete = (collector.add(window) for window in (*rest[1:], *split(STAMP, motion[50:])))
    assert_array_equal(Trajectory.join(complete).position, motion.position[50:])


def test_joint_moves_keep_their_gaps():
    from scara_control.ros.wire.windows import WindowCollector, join_stretches, split

    motion, collector = random_motion(350), WindowCollector("topic", whole=False)
    *_, windows = map(collector.add, split(STAMP, motion[10:230], motion[300:]))
    assert [len(stretch) for stretch in join_stretches(windows)] == [220, 50]


def test_events_and_loads_are_read_back_exactly():
    from rclpy.serialization import deserialize_message, serialize_message

    from scara_control.ros.wire import events, loads

    def sent(message):
        return deserialize_message(serialize_message(message), type(message))

    node = mock.Mock()
    inbox, many = events.EventInbox(node, None), EVENTS[:1] * 25 + EVENTS
    receive = node.create_subscription.call_args.args[2]
    *messages, closing = map(sent, events.messages(STAMP, many))
    for message in messages:
        receive(message)
    with pytest.raises(InputError, match="after all its events"):
        inbox.take(STAMP)
    receive(closing)
    assert (inbox.take(STAMP + 1), inbox.take(STAMP), inbox.take(STAMP)) == ((), many, ())
    for load in (EVENTS[1].load, EVENTS[2].load):
        assert loads.from_message(sent(loads.to_message(STAMP, "tool", load))) == load


@pytest.mark.parametrize(
    "values", [{}, {"t": "nan"}, {"t": "1", "load": "-1"}, {"t": "1", "load": "x"}]
)
def test_a_broken_event_refuses_its_motion(values):
    from diagnostic_msgs.msg import KeyValue

    from scara_control.ros.wire import events

    node, status = mock.Mock(), mock.Mock()
    inbox, (message, closing) = events.EventInbox(node, status), events.messages(STAMP, EVENTS)
    message.status[1].values = [KeyValue(key=key, value=value) for key, value in values.items()]
    for each in (message, closing):
        node.create_subscription.call_args.args[2](each)
    assert (status.refuse.call_args.kwargs, status.enter.called) == ({"motion": STAMP}, False)
    with pytest.raises(InputError, match="were refused"):
        inbox.take(STAMP)


@pytest.mark.parametrize(
    "values", [{}, {"driver": "plant"}, {"driver": "plant", "load": "1", "splice_time": "x"}]
)
def test_a_status_that_lacks_a_key_is_not_the_controllers(values):
    from plant_ros.status import Status
    from scara_control.ros.wire.controller_status import read_controller_status

    assert read_controller_status(Status("controller", "stopped", values)) is None
    plain = Status("controller", "stopped", {"driver": "plant", "load": "2"})
    assert read_controller_status(plain).load == Load(2.0)
