"""Picking from a moving belt. The belt runs along y, at x = 400 mm."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import scara_control
from experiment_io.errors import InputError, RefusedError
from scara_control.model.kinematics import tool_poses

RIDE = """{track: belt, moves:
  [{jump: belt, lift: 30}, gripper: close, dwell: 0.3, line: {by: {z: 30}}]}"""
DROP = "{jump: [300, 0, 160], lift: 10, gripper: open}"
START = "start: [330, -100, 180, 90]"
PART = (0.0, 0.42, -0.3, 2.0)


def belt(speeds=((0, 250),), window=(300, 800), more=""):
    source = "speed: 250" if len(speeds) == 1 else "encoder: wheel, scale: 40"
    origin = "{x: 400, y: -560, z: 120, yaw: 90}"
    text = f"conveyors: {{belt: {{origin: {origin}, window: {list(window)}, {source}}}}}"
    if len(speeds) > 1:
        text += (
            f"\nsimulation: {{belts: {{belt: {{every: 9, speeds: {np.array(speeds).tolist()}}}}}}}"
        )
    return f"{text}\n{more}"


def error_on_the_part(log, tool, part, speeds=((0, 250),), seconds=0.28):
    """Return the largest distance in mm while the gripper closes."""
    time = log.task.time
    travel = cumulative_trapezoid(np.interp(time, *np.transpose(speeds)), time, initial=0)
    y = 1e3 * part[2] + travel - np.interp(part[0], time, travel)
    closes = next(event.time for event in log.events if event.gripper == "close")
    gaps = tool - np.column_stack([0 * y + 1e3 * part[1], y, 0 * y + 120])
    return np.linalg.norm(gaps[(time >= closes) & (time <= closes + seconds)], axis=1).max()


@pytest.mark.parametrize(
    ("options", "speeds", "most"),
    [
        ({}, [(0, 250)], 0.1),
        ({"planner__timing": "fastest"}, [(0, 250)], 0.1),
        ({"presets": "realistic"}, [(0, 250)], 0.5),
        ({"presets": "denso", "mock__servo_delay": 0.04}, [(0, 250)], 0.5),
        ({}, [(0, 250), (0.35, 250), (1.35, 200)], 1.0),
        ({"presets": "realistic"}, [(0, 200), (0.4, 200), (1.4, 250)], 1.0),
    ],
)
def test_the_tool_rides_on_the_part(shop, options, speeds, most):
    log, tool = shop.simulate(
        shop.program(f"[{RIDE}]", START, belt(speeds)), parts=[PART], **options
    )
    reported = log.figures["production"]["peak_pick_error_m"] * 1e3
    assert reported == pytest.approx(error_on_the_part(log, tool, PART, speeds, 1e-4), abs=0.03)
    if options.get("presets") == "realistic":
        # Its slide comes to rest off its setpoint, by as much as on a part that lies still.
        still = shop.program("[{jump: [420, -100, 120], lift: 30}, dwell: 0.2]", START)
        tool[:, 2] -= shop.simulate(still, **options)[1][-1, 2] - 120
    error = error_on_the_part(log, tool, PART, speeds)
    assert (log.fault, error < most) == (None, True)
    assert tool_poses(shop.light.robot.geometry, log.position)[-1, 3] == pytest.approx(2, abs=2e-3)
    for order, kind in ((1, "speed"), (2, "acceleration")) * ("denso" not in options.values()):
        limits = [1.001 * getattr(joint, f"{kind}_limit") for joint in shop.light.robot.joints]
        assert np.all(np.abs(np.diff(log.joints.position, order, axis=0)) * 1000**order <= limits)


def test_a_part_in_the_window_is_met_about_as_soon_as_one_that_lies_still(shop):
    part = (0.0, 0.4, -0.2, np.pi / 2)
    log, tool = shop.simulate(shop.program(f"[{RIDE}]", START, belt()), parts=[part])
    closes = log.events[0].time
    still = shop.program(f"[{{jump: {tool[round(closes * 1e3)].tolist()}, lift: 30}}]", START)
    # A ride is spliced in 40 ms ahead.
    assert closes - 0.045 < 1.15 * shop.prepare(still)[1].joints.time[-1]


def test_a_part_is_not_lost_when_the_belt_slows_down_while_the_arm_waits_for_it(shop):
    speeds, part = [(0, 250), (0.3, 250), (1.3, 200)], (0.0, 0.4, -0.46, 1.6)
    log, tool = shop.simulate(shop.program(f"[{RIDE}]", START, belt(speeds)), parts=[part])
    assert [entry.kind for entry in log.journal].count("motion") == 2
    assert error_on_the_part(log, tool, part, speeds) < 1.0


def test_doubles_are_dropped_and_a_part_that_is_too_late_is_counted(shop):
    late, double = (0.0, 0.4, 0.15, 1.6), (0.1, 0.421, -0.3 + 0.025 + 0.002, 2.0)
    moves = f"[{{repeat: forever, moves: [{RIDE}, {DROP}]}}]"
    log, tool = shop.simulate(shop.program(moves, START, belt()), parts=[late, PART, double])
    figures = log.figures["production"]
    assert (log.fault, figures["parts"], figures["picks"], figures["misses"]) == (None, 1, 1, 1)
    assert error_on_the_part(log, tool, PART) < 0.1


def test_a_ride_is_checked_where_it_really_goes(shop):
    """The part meets the arm well before the bridge, and would take the tool into it."""
    bridge = "obstacles: {bridge: {box: [20, 10, 10], at: {x: 440, y: -170, z: 140}}}"
    part = (0.0, 0.44, -0.34, 1.6)
    log, tool = shop.simulate(shop.program(f"[{RIDE}]", START, belt(more=bridge)), parts=[part])
    assert tool[round(log.events[0].time * 1e3), 1] > -170
    assert error_on_the_part(log, tool, part) < 0.1


def test_a_belt_that_is_unknown_or_out_of_reach_is_refused(shop):
    with pytest.raises(InputError, match="the cell has no conveyor 'belt'"):
        shop.prepare(shop.program(f"[{RIDE}]", START))
    with pytest.raises(RefusedError, match="reach"):
        shop.prepare(shop.program(f"[{RIDE}]", START, belt(window=(1100, 1500))))


@pytest.mark.parametrize(
    ("how", "when"), [("stop", 0.25), ("stop", 0.5), ("pause", 0.15), ("pause", 0.5)]
)
def test_a_stop_or_pause_at_any_instant_costs_at_most_that_part(shop, when, how):
    parts = [(0.0, 0.42, -0.25, 2.0), (1.0, 0.4, -0.3, 1.0)]
    program = shop.program(f"[{RIDE}, {DROP}]", START, belt())
    job = shop.start(program, parts=parts, goals__approach_speed=0.5, loop__rate=500)
    job.until(lambda: job.time >= when)
    before = len(job.events)
    if how == "stop":
        assert len(job.stop().events) == before
        job.recover()
    else:
        job.loop.controller.set_paused(True)
        job.until(lambda: job.time >= when + 0.4).loop.controller.set_paused(False)
    assert job.finish() == "done"
    assert [event.gripper for event, _ in job.events] == ["close", "open"]
    held = [part for part in job.world.parts if len(part.phases) == 3]
    assert len(held) == 1
    limits = [1.02 * joint.acceleration_limit for joint in job.robot.joints]
    assert np.all(np.abs(np.diff(job.joints, 2, axis=0)) * 500**2 <= limits)


def test_the_belt_example_shows_its_parts(tmp_path):
    result = scara_control.simulate("belt-pick", robot="light", duration=2.3)
    result.save(tmp_path)
    from motion_view.stage import Stage

    first, *others = Stage.read(tmp_path / "view.json").props
    assert np.allclose(first.path[-1][1:], (0.113, 0.254, 0.047, np.pi / 2), atol=1e-3)
    assert (len(others), result.summary["production"]["parts"]) == (2, 1)
    assert result.summary["ended_because"] == "its time was up"
    assert "Production" in (tmp_path / "report.html").read_text()
