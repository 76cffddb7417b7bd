"""A program that is run one move at a time."""

import pytest
from numpy.testing import assert_allclose

from scara_control.programs.program import parse_program

CORNERS = [(360, -100, 200), (360, -90, 200), (350, -90, 200), (350, -80, 200)]
LINES = ", ".join(f"{{line: {list(point)}, blend: 3}}" for point in CORNERS[1:])
TIMED = ", ".join(f"{{t: {n / 4}, x: {x}, y: {y}, z: {z}}}" for n, (x, y, z) in enumerate(CORNERS))


def stepping(shop, text):
    job = shop.start("[{wait: ready}]", [(0.0, {"ready": True})])
    job.finish()
    job.send(parse_program(f"units: {{length: mm, angle: deg}}\n{text}", "job.yaml"))
    job.goal.approach = job.goal.stepwise = True
    return job


@pytest.mark.parametrize(
    "text",
    [
        f"start: {list(CORNERS[0])}\nmoves: [{LINES}]",
        f"start: {list(CORNERS[0])}\nmoves: [{{wait: ready}}, {{if: ready, then: [{LINES}]}}]",
        f"waypoints: [{TIMED}]",
    ],
    ids=["blended", "reacting", "timed"],
)
def test_each_step_is_one_move_and_the_first_is_the_way_to_the_start(shop, text):
    job, ticks = stepping(shop, text), []
    for corner, is_step in zip(CORNERS, (True, True, False), strict=False):
        job.until(lambda: job.goal.awaits_step)
        ticks.append(job.loop.plant.tick)
        job.until(lambda: job.loop.plant.tick > ticks[-1] + 100)
        assert_allclose(job.pose, corner, atol=0.1)
        job.dispatcher.go_on(job.goal, is_step)
    assert job.finish() == "done"
    assert_allclose(job.pose, CORNERS[-1], atol=0.5)
    assert "waypoints" not in text or ticks[2] - ticks[1] >= 350


def test_a_stop_within_a_step_goes_on_from_there(shop):
    job = stepping(shop, f"start: {list(CORNERS[0])}\nspeed: 50\nmoves: [{LINES}]")
    for _ in range(2):
        job.until(lambda: job.goal.awaits_step).dispatcher.go_on(job.goal, stepwise=True)
    job.until(lambda: job.pose[0] < 358).stop().recover()
    job.until(lambda: job.goal.has_ended or job.pose[1] < -90.1)
    assert job.goal.state == "done"
    assert_allclose(job.pose, CORNERS[-1], atol=0.5)
