"""Going on after a stop, and one goal blending into the next."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.execution.dispatcher import Dispatcher
from scara_control.model.kinematics import tool_poses
from scara_control.programs.goals import program_to_pose

HEAD = """start: [350, -100, 150, 0]
pallets: {tray: {first: [350, -50, 150], counts: [2], pitch: [30]}}"""
PICK = "{jump: [350, -100, 150], lift: 10, set: {vacuum: on}, payload: 0.5}"
PLACE = "{jump: tray, lift: 10, set: {vacuum: off}, payload: 0}"
READY = [(0.0, {"ready": True})]


def filling(shop, reacts):
    return shop.program(
        f"[{{for_each: tray, moves: [{'wait: ready, ' * reacts}{PICK}, {PLACE}]}}]", HEAD
    )


def assert_each_cell_got_one_part(job):
    changes = [(e.assumed.mass, pose) for e, pose in job.events if e.assumed and e.outputs]
    assert [mass for mass, _ in changes] == [0.5, 0, 0.5, 0]
    points = [(350, -100, 150), (350, -50, 150), (350, -100, 150), (380, -50, 150)]
    assert_allclose([pose for _, pose in changes], points, atol=0.5)


@pytest.mark.parametrize(
    ("reacts", "events", "ticks"),
    [(False, 1, 40), (False, 2, 0), (True, 1, 0), (True, 1, 120), (True, 2, 1), (True, 3, 90)],
)
def test_no_part_is_placed_twice_or_skipped(shop, reacts, events, ticks):
    job = shop.start(filling(shop, reacts), READY, goals__approach_speed=0.5)
    last = job.until(lambda: len(job.events) == events).loop.plant.tick + ticks
    job.until(lambda: job.loop.plant.tick >= last).stop()
    assert (
        job.dispatcher.bookmarks.current.describe()["output.vacuum"]
        == ("false", "true")[events % 2]
    )
    assert job.recover().finish() == "done"
    assert_each_cell_got_one_part(job)
    assert job.recover().finish() == "refused"


@pytest.mark.parametrize("presets", [None, "denso"])
def test_a_new_planner_goes_on_from_the_file_though_the_arm_was_moved(shop, tmp_path, presets):
    job = shop.start(filling(shop, True), READY, presets=presets, goals__approach_speed=0.5)
    job.dispatcher.bookmarks.keep_in(tmp_path / "stop.json")
    job.until(lambda: len(job.events) == 3 and job.pose[2] > 151)
    # What is on the disk at this moment is all that a planner that is killed leaves.
    files = {file: file.read_bytes() for file in tmp_path.iterdir()}
    job.stop()
    for file, content in files.items():
        file.write_bytes(content)
    job.dispatcher = job.loop.dispatcher = Dispatcher(
        job.dispatcher._experiment, job.loop, job.loop.arm.now_ns, job.loop.cell
    )
    job.dispatcher.bookmarks.keep_in(tmp_path / "stop.json")
    job.loop.cell.outputs.clear()
    assert job.send(shop.program("[{line: {by: {z: 20}}, payload: 0}]", "")).finish() == "done"
    count = len(job.events)
    assert job.recover().finish() == "done"
    (load, _), (outputs, _) = job.events[count : count + 2]
    assert (load.assumed.mass, outputs.outputs) == (0.5, (("vacuum", True),))
    assert_each_cell_got_one_part(job)
    assert not list(tmp_path.iterdir())


def test_the_way_back_is_slow_and_the_rest_keeps_to_an_arc(shop):
    job = shop.start("[{circle: [350, -60, 200], speed: 400}, {gripper: open}]")
    stopped = job.until(lambda: job.pose[1] > -60).stop().pose
    job.send(shop.program("[line: {by: {z: 15}}]", "")).finish()
    first = len(job.joints)
    back = len(job.recover().until(lambda: np.linalg.norm(job.pose - stopped) < 0.05).joints)
    assert job.finish() == "done"
    tool = 1e3 * tool_poses(job.robot.geometry, np.array(job.joints))[:, :3]
    slide = job.robot.joints[2]
    assert np.abs(np.diff(tool[first:back, 2])).max() <= 0.11 * slide.speed_limit
    assert_allclose(np.linalg.norm(tool[back:] - (350, -60, 200), axis=1), 40, atol=0.1)
    assert len(job.events) == 1


def test_a_stop_on_the_way_back_loses_nothing(shop):
    job = shop.start(filling(shop, True), READY, goals__approach_speed=0.5)
    job.until(lambda: len(job.events) == 1 and job.pose[2] > 152).stop()
    job.send(shop.program("[{line: {by: {z: 20}}, set: {vacuum: off}}]", "")).finish()
    high = job.pose[2]
    job.recover().until(lambda: job.pose[2] < high - 1).stop()
    assert job.dispatcher.bookmarks.current.outputs == {"vacuum": True}
    assert job.recover().finish() == "done"
    assert_each_cell_got_one_part(job)


def test_outputs_that_no_planner_has_passed_on_are_set_after_all(shop):
    job = shop.start(filling(shop, False), goals__approach_speed=0.5)
    job.until(lambda: job.loop.cell.outputs == {"vacuum": True})
    job.dispatcher.on_event = lambda *_: None
    job.until(lambda: len(job.events) == 3).stop()
    del job.dispatcher.on_event, job.events[1:]
    assert job.recover().finish() == "done"
    assert_each_cell_got_one_part(job)


def test_a_wait_that_timed_out_is_made_again(shop):
    script = [(0.0, {"go": False}), (0.3, {"go": True})]
    job = shop.start("[{gripper: close}, {wait: go, timeout: 0.2}, {gripper: open}]", script)
    assert job.finish() == "aborted"
    assert (job.recover().finish(), [e.gripper for e, _ in job.events]) == (
        "done",
        ["close", "open"],
    )


@pytest.mark.parametrize(("presets", "blend"), [(None, 20), (None, 0), ("denso", 20)])
def test_a_goal_that_ends_in_a_blend_does_not_stop_for_the_next(shop, presets, blend):
    job = shop.start(f"[{{line: {{y: 100}}, speed: 300, blend: {blend}}}]", presets=presets)
    first = job.goal
    job.send(shop.program("[{line: {by: {x: -60}}, speed: 300}]", ""))
    assert (job.finish(), first.state) == ("done", "done")
    tool = 1e3 * tool_poses(job.robot.geometry, np.array(job.joints))[:, :3]
    corner = np.linalg.norm(tool - (350, 100, 200), axis=1)
    slowest = np.linalg.norm(np.diff(tool, axis=0), axis=1)[corner[1:] < 30].min()
    assert (slowest > 0.1, 1 < corner.min() < 20) == (bool(blend), bool(blend))
    assert_allclose(tool[-1], (290, 100, 200), atol=0.5)


def test_a_pose_for_a_tool_point_is_checked_with_the_shape_that_the_arm_holds(shop):
    head = (
        "start: [350, 0, 200, 0]\ntool: rod\ntools: {rod: {shape: {box: [9, 9, 80], at: {z: -40}}}}"
    )
    job = shop.start(shop.program("[dwell: 0]", head), planner__cell="workcell")
    assert job.finish() == "done"
    assert (
        job.send(program_to_pose((0.35, 0, 0.072, 0), 0.25, (0, 0, -0.01, 0))).finish() == "refused"
    )
    assert "the tool would come" in job.goal.reason
