"""Bags are written by rosbags, and checked against the MCAP project's own reader and writer."""

import importlib.util
from functools import partial

import numpy as np
import pytest
import yaml

from experiment_io.bags import require_rosbags, write_bag
from experiment_io.bags_reading import read_joint_states
from experiment_io.errors import InputError
from experiment_io.result import Contents, Result

pytest.importorskip("rosbags")
mcap_reader = pytest.importorskip("mcap.reader")
mcap_decoder = pytest.importorskip("mcap_ros2.decoder")
mcap_writer = pytest.importorskip("mcap_ros2.writer")

TIME = np.arange(101) / 1000
Q, V, U = np.random.default_rng(0).normal(size=(3, 101, 2))
DEFINITION = f"""std_msgs/Header header
string[] name
float64[] position
float64[] velocity
float64[] effort
{"=" * 80}
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
{"=" * 80}
MSG: builtin_interfaces/Time
int32 sec
uint32 nanosec
"""


def save(folder, effort=U):
    write_bag(folder, "sim", ["a", "b"], TIME, Q, V, effort, "<robot name='é'/>")


def decoded(folder):
    topics = {}
    with (folder / f"{folder.name}.mcap").open("rb") as file:
        factories = [mcap_decoder.DecoderFactory()]
        reader = mcap_reader.make_reader(file, validate_crcs=True, decoder_factories=factories)
        for _, channel, _, message in reader.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(message)
    return topics


def record(path, messages):
    with path.open("wb") as file, mcap_writer.Writer(file) as writer:
        schema = writer.register_msgdef("sensor_msgs/msg/JointState", DEFINITION)
        for tick, (topic, message) in enumerate(messages):
            writer.write_message(topic, schema, message, log_time=10**9 + tick * 10**6)
    return path


def test_another_reader_finds_every_number(tmp_path):
    save(tmp_path / "bag")
    topics = decoded(tmp_path / "bag")
    assert [m.data for m in topics["/sim/robot_description"]] == ["<robot name='é'/>"]
    assert len(topics["/sim/joint_states"]) == 11
    rows = topics["/sim/joint_feedback"]
    assert all(row.name == ["a", "b"] for row in rows)
    for name, expected in (("position", Q), ("velocity", V), ("effort", U)):
        np.testing.assert_array_equal([getattr(row, name) for row in rows], expected)
    stamps = [row.header.stamp.sec * 10**9 + row.header.stamp.nanosec for row in rows]
    assert stamps[0] > 0
    assert set(np.diff(stamps)) == {10**6}
    metadata = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())
    assert metadata["rosbag2_bagfile_information"]["relative_file_paths"] == ["bag.mcap"]


def test_a_bag_replaces_its_own_kind_and_nothing_else(tmp_path):
    def save_run(effort):
        bag = partial(save, effort=effort)
        contents = Contents("", {}, {}, {"t": TIME}, bag=bag)
        Result(lambda: contents).save(tmp_path, bag=True)

    save_run(U)
    save_run(None)
    assert len(decoded(tmp_path / "bag")["/sim/joint_feedback"][0].effort) == 0
    with pytest.raises(InputError, match="joint_feedback has no efforts"):
        read_joint_states(tmp_path / "bag", ["a", "b"])
    (tmp_path / "bag/bag_0.mcap").write_text("somebody's recording")
    with pytest.raises(InputError, match="holds other files"):
        save_run(U)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"scara_control\[bags\]"):
        require_rosbags("--bag")


def test_a_drivers_bag_is_read_by_joint_name_and_without_stamps(tmp_path):
    messages = []
    for q, u in zip(Q.tolist(), U.tolist(), strict=True):
        arm = {"name": ["b", "grip", "a"], "position": [q[1], 0.0, q[0]]}
        messages += [
            ("/joint_states", arm | {"effort": [u[1], np.nan, u[0]]}),
            ("/joint_states", {"name": ["door"], "position": [1.0]}),
        ]
    path = record(tmp_path / "arm.mcap", messages)
    states = read_joint_states(path, ["a", "b"])
    np.testing.assert_allclose(states.time, 2 * TIME)
    np.testing.assert_array_equal([states.position, states.effort], [Q, U])
    with pytest.raises(InputError, match="has the joints b, grip, a"):
        read_joint_states(path, ["a", "c"])
    with pytest.raises(InputError, match="did you mean '/joint_states'"):
        read_joint_states(path, ["a", "b"], "joint_state")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a bag"):
        read_joint_states(path, ["a", "b"])
