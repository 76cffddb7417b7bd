import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import scara_control as api
from scara_control.programs.program import parse_program

LAGS = (0.03, 0.02, 0.02, 0.01)
MOVES = ("line: {y: -90}", "line: {x: 320}")
HEAD = "speed: 300\nacceleration: 3000"


@pytest.fixture(scope="module")
def corner(job):
    return job(*MOVES, head=HEAD)


def follow(plan, lags=LAGS):
    """A servo that lags by a time constant in each joint, and starts 0.25 s into its log."""
    q = np.pad(plan.q, ((250, 300), (0, 0)), "edge") - plan.q[0]
    kept = np.exp(-0.001 / np.array(lags))
    return plan.q[0] + np.transpose(
        [lfilter([1 - a], [1, -a], x) for a, x in zip(kept, q.T, strict=True)]
    )


def write_log(path, q, noise=0.0, rng=None):
    """At 100 Hz, with a clock that does not start at 0."""
    rows = q[::10] + (rng.normal(0, noise, q[::10].shape) if noise else 0)
    table = np.column_stack((1.7e9 + np.arange(len(rows)) / 100, rows))
    np.savetxt(path, table, "%.9f", ",", header="t,q.shoulder,q.elbow,q.slide,q.wrist", comments="")
    return path


def off_the_corner(robot, q):
    x, y, z, _ = robot.forward_kinematics(q[::5]).T
    first = np.hypot(x - 0.38, y - np.clip(y, -0.15, -0.09))
    return np.hypot(np.minimum(first, np.hypot(x - np.clip(x, 0.32, 0.38), y + 0.09)), z - 0.2)


@pytest.fixture(scope="module")
def learnt(light, corner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learnt")
    log = write_log(folder / "log.csv", follow(api.plan(corner, robot=light)))
    return api.learn(corner, log, robot=light).save(folder / "out") / "correction.csv"


def edited(path, target, change):
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = dict(zip(header, np.array(rows, float).T, strict=True))
    change(columns)
    np.savetxt(
        target,
        np.column_stack([*columns.values()]),
        "%.12g",
        ",",
        header=",".join(columns),
        comments="",
    )
    return target


def test_the_distance_falls_tenfold_and_does_not_creep_up(light, corner, tmp_path):
    correction, peaks, rng = None, [], np.random.default_rng(0)
    for _ in range(24):
        q = follow(api.plan(corner, robot=light, correction=correction))
        peaks.append(off_the_corner(light, q).max())
        log = write_log(tmp_path / "log.csv", q, 2e-5, rng)
        correction = api.learn(corner, log, robot=light, correction=correction)
        if len(peaks) == 1:
            assert correction.summary["peak_path_error_m"] == pytest.approx(peaks[0], rel=0.05)
    assert max(peaks[6:]) < peaks[0] / 10
    assert np.mean(peaks[-9:]) < 1.2 * np.mean(peaks[6:15])


def test_the_corrected_plan_keeps_its_time_ends_and_limits(light, corner, learnt):
    plain, corrected = (api.plan(corner, robot=light, correction=c) for c in (None, learnt))
    assert_allclose(corrected.t, plain.t)
    assert_allclose(corrected.q[[0, -1]], plain.q[[0, -1]], atol=1e-9)
    assert np.abs(corrected.q - plain.q).max() > 1e-3
    assert_allclose(corrected.tool, light.forward_kinematics(corrected.q), atol=1e-9)
    jerks = np.abs(np.diff(corrected.q, 3, axis=0)).max(axis=0) / 1e-9
    assert (jerks <= [joint.jerk_limit for joint in light.joints]).all()


def test_it_is_refused_for_another_program_or_robot(light, job, corner, learnt, robot_file):
    shifted = job("line: {y: -89}", MOVES[1], head=HEAD, start="[380, -149, 200, 0]")
    for program, options, cause in (
        (shifted, {"robot": light}, "another program.*differs by"),
        (corner, {"robot": light, "shape": 15}, "another program.*lasts"),
        (corner, {"robot": robot_file("tool_offset: [0, 0, -0.01]")}, "another robot"),
    ):
        with pytest.raises(api.RefusedError, match=cause):
            api.plan(program, correction=learnt, **options)


def test_it_is_bounded_and_checked(light, corner, learnt, tmp_path):
    def scale(columns):
        columns["dq.elbow"] *= 100

    def spike(columns):
        columns["dq.elbow"][40] += 0.003

    def jump(columns):
        columns["dq.elbow"] += 0.001

    for change, error, cause in (
        (scale, api.RefusedError, "0.1 rad at most"),
        (spike, api.LimitError, "job.yaml, line .* elbow would need .* with the correction"),
        (jump, api.InputError, "must be 0 in the first two"),
        (lambda columns: columns.pop("best.elbow"), api.InputError, "needs the column"),
        (lambda columns: columns["format"].fill(2), api.InputError, "of format 1"),
    ):
        with pytest.raises(error, match=cause):
            api.plan(corner, robot=light, correction=edited(learnt, tmp_path / "c.csv", change))


def test_it_is_checked_against_the_cell(light, corner, learnt, tmp_path):
    def lift(columns):
        columns["dq.slide"][2:-2] -= 0.005 * np.hanning(len(columns["t"]) - 4)

    cell = tmp_path / "cell.yaml"
    cell.write_text("obstacles: {plate: {box: [0.2, 0.2, 0.01], at: {x: 0.35, y: -0.1, z: 0.187}}}")
    api.plan(corner, robot=light, cell=cell, correction=learnt)
    with pytest.raises(api.CollisionError):
        api.plan(
            corner, robot=light, cell=cell, correction=edited(learnt, tmp_path / "c.csv", lift)
        )


def test_a_correction_that_makes_it_worse_is_dropped(light, corner, learnt, tmp_path):
    swapped = follow(api.plan(corner, robot=light, correction=learnt), (0.01, 0.03, 0.02, 0.01))
    again = api.learn(
        corner, write_log(tmp_path / "log.csv", swapped), robot=light, correction=learnt
    )
    assert again.summary["dropped"]
    plain = api.plan(corner, robot=light)
    assert_allclose(api.plan(corner, robot=light, correction=again).q, plain.q, atol=1e-9)


def test_a_log_of_something_else_is_refused(light, job, corner, tmp_path):
    q = follow(api.plan(corner, robot=light))
    other = follow(api.plan(job("line: {x: 320}", "line: {y: -90}", head=HEAD), robot=light))
    for rows, cause in (
        (other, "does not follow"),
        (q[:250], "one whole run"),
        (np.degrees(q), "in rad"),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.learn(corner, write_log(tmp_path / "log.csv", rows), robot=light)


@pytest.mark.parametrize(
    "text",
    [
        '{"units": {"length": "mm"}, "moves": [{"dwell": 1}]}',
        "# A job\n  moves:\n    - dwell: 1  # wait",
        "---\nmoves:\n- dwell: 1\n\n...\n",
    ],
)
def test_a_correction_travels_in_the_text_of_any_program(text, learnt):
    from scara_control.api.inputs import as_program

    program = as_program(parse_program(text, "job.yaml"), learnt)
    assert_allclose(
        parse_program(program.to_yaml(), "sent").correction.offset, program.correction.offset
    )


def test_rounds_on_the_mock_servo_wait_at_events(scara, job, tmp_path):
    program = job(MOVES[0], "gripper: close", MOVES[1], "line: {y: -150}", head=HEAD)
    (tmp_path / "job.yaml").write_text(program.to_yaml())
    (tmp_path / "lag.yaml").write_text("/**/plant: {ros__parameters: {servo_lag: 0.04}}")
    options = "--robot", "light", "--settings", "denso", "--settings", "lag.yaml"
    scara("sim", "job.yaml", *options, "--rounds", "4", "--out", "best", cwd=tmp_path)
    summary = json.loads((tmp_path / "best/summary.json").read_text())
    rounds = summary["rounds_rms_path_error_m"]
    assert len(rounds) == 4
    assert summary["clik_error_m"] < 1e-6
    assert summary["rms_path_error_m"] < rounds[0] / 5

    more = "--correction", "best/correction.csv", "--out", "next"
    scara("learn", "job.yaml", "best/log.csv", *options, *more, cwd=tmp_path)
    assert api.load_result(tmp_path / "next").summary["rms_path_error_m"] == pytest.approx(
        min(rounds)
    )


def test_shaping_and_rounds_reach_the_nodes(ros, scara, job, read_table, tmp_path):
    (tmp_path / "job.yaml").write_text(job("line: {y: -130}", head="speed: 200").to_yaml())
    options = ["job.yaml", "--robot", "light-elastic", "--shape", "model", "--rounds", "2"]
    scara("run", *options, "--settings", "realistic", "--lockstep", "--one-process", cwd=tmp_path)
    online = read_table(tmp_path / "out/run/log.csv")
    used = read_table(tmp_path / "out/run/correction.csv")
    assert np.abs(used["dq.shoulder"]).max() > 1e-5
    planned = api.plan(
        tmp_path / "job.yaml", robot="light-elastic", shape="model", correction=tmp_path / "out/run"
    )
    assert_allclose(online["q_d.shoulder"][: len(planned.t)], planned.q[:, 0], atol=1e-9)
    assert np.ptp(online["imu.y"]) > 1


def test_three_axes_with_the_slide_first_are_shaped_and_learn(load, random_urdf):
    springs = "{stiffness: 20000, stiffness_damping: 20}"
    robot = load(random_urdf("PRR", 2), f"joints: {{joint1: {springs}, joint2: {springs}}}")
    start, end = robot.forward_kinematics([(0.0, 0.2, 1.2), (0.02, 0.3, 1.4)])[:, :3].tolist()
    program = parse_program(f"start: {start}\nmoves: [{{line: {end}, duration: 0.4}}]", "job.yaml")
    settings = ["denso", {"plant": {"servo_lag": 0.03}}]
    run = api.simulate(program, robot=robot, shape="model", settings=settings, rounds=2)
    first, second = run.summary["rounds_rms_path_error_m"]
    assert second < first / 5
    plain = api.simulate(program, robot=robot, settings=settings)
    after, before = (np.ptp(each.tool[each.t > 1.0, :2], axis=0).max() for each in (run, plain))
    assert after < before / 10, "the correction must not undo the shaping"
