"""The public Python API, as a script or a notebook uses it."""

import inspect
import pickle
import re
import subprocess
import sys

import click
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scara_control as api
from scara_control.cli import main

SHORT = """
name: $short <b>
start: {x: 0.8, y: 0, z: 0.3, yaw: 0}
moves:
  - line: {x: 0.8, y: -0.05, z: 0.32, name: pick}
    duration: 0.3
  - {gripper: close, payload: 6}
  - line: {x: 0.78, y: 0, z: 0.3, name: place}
    duration: 0.3
  - {gripper: open}
"""
FUNCTIONS = {"sim": "simulate"} | {
    name: name for name in ("plan", "run", "compare", "sweep", "excite", "identify", "tune")
}


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    file = tmp_path_factory.mktemp("api") / "short.yaml"
    file.write_text(SHORT)
    return file


@pytest.fixture(scope="module")
def planned():
    return api.plan("course")


@pytest.mark.parametrize("command", FUNCTIONS)
def test_the_keywords_are_the_commands_options(command):
    options = {p.name for p in main.commands[command].params if isinstance(p, click.Option)}
    parameters = inspect.signature(getattr(api, FUNCTIONS[command])).parameters.values()
    keywords = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert options - {"out", "view", "bag"} == keywords - {"progress", "viewer", "executor"}


def test_a_plans_arrays_agree_with_the_robots_methods(planned):
    robot, rows = api.load_robot(), slice(None, None, 97)
    assert planned.joint_names == robot.joint_names
    assert_allclose(robot.forward_kinematics(planned.q[rows]), planned.tool[rows], atol=1e-7)
    states = (values[rows] for values in (planned.q, planned.v, planned.a))
    assert_allclose(robot.inverse_dynamics(*states), planned.tau[rows], atol=1e-9)
    assert planned.t[-1] == 4


def test_the_coriolis_matrix_is_the_textbooks(planned):
    h, (v1, v2) = 6.875 * np.sin(planned.q[:, 1]), planned.v.T[:2]
    expected = np.zeros((len(h), 4, 4))
    expected[:, 0, 0], expected[:, 0, 1], expected[:, 1, 0] = -h * v2, -h * (v1 + v2), h * v1
    assert_allclose(planned.coriolis(), expected, atol=1e-10)


def test_the_timing_laws_are_the_courses_trapezoids(planned):
    lengths, acceleration = (0.5, np.hypot(0.5, 0.2), np.hypot(0.3, 0.6), 0.5), 2.4 * np.pi
    moves = zip(
        planned.timing_laws(), lengths, (0, 0.4, 1.6, 2.8), (0.6, 1.4, 1.4, 0.6), strict=True
    )
    for law, length, start, duration in moves:
        ramp = duration / 2 - np.sqrt(duration**2 - 4 * length / acceleration) / 2
        speed = acceleration * np.minimum(np.minimum(law.t - start, start + duration - law.t), ramp)
        assert_allclose(law.s_dot, speed, atol=1e-9)
        assert (law.s[0], law.s[-1], law.s_ddot.max()) == pytest.approx((0, length, acceleration))


def test_the_report_draws_the_point_that_the_program_moves(tmp_path):
    job = "tools: {pen: {x: 0.05, z: -0.1}}\ntool: pen\nstart: {x: 0.85, y: 0, z: 0.3, yaw: 0}\n"
    (tmp_path / "turn.yaml").write_text(job + "moves: [{line: {yaw: 1}, duration: 1}]")
    outcome = api.plan(tmp_path / "turn.yaml")._outcome()
    assert np.ptp(outcome.task.position[:, 1]) > 0.04
    for points in (
        outcome.tool_points([0, 500]),
        outcome.planned_points(),
        outcome.waypoint_points,
    ):
        assert np.abs(points - (0.85, 0, 0.3)).max() < 1e-6


def test_an_assumed_limit_that_sets_the_time_is_named(course_urdf, tmp_path):
    (tmp_path / "arm.urdf").write_text(re.sub('velocity=".*?"', 'velocity="0"', course_urdf))
    job = api.ProgramBuilder(start=api.Point(0.8, 0, 0.1, yaw=0)).line(api.By(z=0.3))
    assert "set by the assumed d3 speed limit" in repr(api.plan(job, robot=tmp_path / "arm.urdf"))


def test_a_plan_is_simulated_as_it_is_with_its_own_keywords(short):
    plan = api.plan(short, robot=api.load_robot(payload=2), timing="fastest", effort_reserve=0.3)
    run = api.simulate(plan, assumed_payload=np.float32(1), settings={"plant": {"delay": 0.001}})
    assert_allclose(run.q_d, plan.q, atol=1e-12)
    assert (run.summary["payload_kg"], run.summary["assumed_payload_kg"]) == (2, 1)
    assert run.summary["settings"]["changed"] == {
        "planner.timing": "fastest",
        "planner.effort_reserve": 0.3,
        "plant.delay": 0.001,
    }
    assert_allclose(run.v[0] + np.diff(run.t) @ run.a[:-1], run.v[-1], atol=1e-12)
    with pytest.raises(api.InputError, match="planned for another"):
        api.simulate(plan, timing="program")


@pytest.mark.parametrize(
    "make",
    [
        api.plan,
        api.simulate,
        lambda program: api.compare(program, controller=["pd", "adaptive"]),
        lambda program: api.sweep(program, runs=2, jobs=1),
        lambda _: api.tune(rate=500),
    ],
    ids=["plan", "simulate", "compare", "sweep", "tune"],
)
def test_a_result_plots_shows_saves_loads_and_pickles(make, short, tmp_path):
    result = make(short)
    figure = result.plot()
    figure.canvas.draw()
    assert all(axes.lines for axes in figure.axes)
    plt.close(figure)
    assert "<td" in result._repr_html_()
    assert "short <b>" not in result._repr_html_()
    result.save(tmp_path / "first")
    for copy in (api.load_result(tmp_path / "first"), pickle.loads(pickle.dumps(result))):
        assert type(copy) is type(result)
        assert copy.summary == result.summary
        for name in result.columns if result.TABLE_NAME else ():
            assert_array_equal(copy.columns[name], result.columns[name])
        copy.save(tmp_path / "second")


def test_a_slowed_run_reports_its_own_times(short):
    plan, run = api.plan(short).summary, api.simulate(short, speed=50)
    assert run.summary["cycle_s"] == pytest.approx(2 * plan["cycle_s"], abs=2e-3)
    assert run.summary["planned"]["cycle_s"] == plan["cycle_s"]
    assert [event["t"] for event in run.summary["events"]] == pytest.approx([0.6, 1.2], abs=3e-3)
    assert "speed override of 50%" in repr(run)


def test_a_run_that_faults_reports_only_what_happened(short, tmp_path, caplog):
    shove = {"plant": {"push": [0, 0, -3000], "push_time": 0.02}}
    run = api.simulate(short, settings=shove)
    assert run.fault in caplog.text
    summary = run.summary
    assert (summary["cycle_s"], summary["motion_s"], summary["completed_moves"]) == (None, None, 0)
    assert summary["events"] == summary["via_points"] == []
    page = (run.save(tmp_path) / "report.html").read_text()
    assert "on the way to pick" in page
    assert "not completed" in page
    assert "pick to place" not in page


def test_a_new_target_takes_over_and_the_summary_says_so(short):
    aside = api.ProgramBuilder().joint(api.Point(0.85, 0.1, 0.4, yaw=0))
    run = api.simulate(short, new_targets=[(0.15, aside)])
    assert_allclose(run.tool[-1], [0.85, 0.1, 0.4, 0], atol=1e-4)
    assert (run.summary["completed_moves"], run.summary["events"]) == (0, [])
    assert run.summary["cycle_s"] == run.t[-1]


def test_an_arm_that_starts_off_the_path_is_led_onto_it(planned):
    start = planned.q[0] + (0.02, 0.02, -0.06, 0)
    run = api.simulate("course", start=start, closed_loop_clik=True)
    assert_allclose(run.q[0], start)
    assert run.error[0] > 0.06 > 1e-4 > run.error[-1]


def test_a_servos_lag_is_told_apart_from_its_distance_from_the_path(short):
    run = api.simulate(short, settings="epson")
    summary = run.summary
    assert summary["controller"] == "servo"
    assert summary["planned"]["cycle_s"] <= summary["cycle_s"] < summary["duration_s"] - 0.1
    speed = np.linalg.norm(np.diff(run.tool[:, :3], axis=0), axis=1) / np.diff(run.t)
    assert summary["peak_error_m"] == pytest.approx(summary["lag_s"] * speed.max(), rel=0.3)
    assert summary["peak_path_error_m"] < summary["peak_error_m"] / 10


def test_the_view_traces_the_tools_point(short, root, tmp_path):
    (tmp_path / "arm.yaml").write_text(
        f"urdf: {root}/urdf/course_scara.urdf\ntool_offset: [0.02, 0, 0]"
    )
    api.plan(short, robot=tmp_path / "arm.yaml").save(tmp_path)
    assert '"point": [0.02, 0.0, 0.0]' in (tmp_path / "view.json").read_text()


def test_from_an_exciting_motion_to_a_fitted_robot_without_files():
    log = api.simulate(api.excite(duration=6).program)
    fitted = api.identify(log).robot
    q = log.q[::500]
    assert_allclose(fitted.mass_matrix(q), api.load_robot().mass_matrix(q), rtol=0.02, atol=0.1)


def test_tuned_settings_go_straight_into_a_simulation(short):
    tuning = api.tune(rate=250, delay=0.016)
    run = api.simulate(short, settings=[tuning.settings, {"plant": {"delay": 0.016}}])
    assert (run.t[1], run.fault, run.summary["gain_warnings"]) == (0.004, None, [])


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"paylod": 3}, TypeError, "did you mean 'payload'"),
        ({"speed": 0.5}, api.InputError, "is in percent"),
        ({"payload": "5"}, api.InputError, "must be a number"),
        ({"controller": "adaptve"}, api.InputError, "did you mean 'adaptive'"),
        ({"gains": {"kq": 1}}, api.InputError, "has only kp, kd and ki"),
        ({"settings": {"plant": {"dely": 1}}}, api.InputError, "did you mean 'delay'"),
        ({"settings": {"plnt": {}}}, api.InputError, "did you mean 'plant'"),
        ({"payload": 40}, api.LimitError, "would need an effort"),
    ],
)
def test_mistakes_are_named(keywords, error, message):
    with pytest.raises(error, match=message):
        api.simulate("course", **keywords)


def test_commands_spare_their_input_and_the_users_program(scara, tmp_path):
    texts = {"plan.csv": "x,y,z\n0.8,0,0.3\n0.8,0,0.31\n", "program.yaml": SHORT}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert "is an input" in scara("plan", "plan.csv", "--out", ".", status=2, cwd=tmp_path).stderr
    assert "did not write" in scara("excite", "--out", ".", status=2, cwd=tmp_path).stderr
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == texts


def test_a_saved_simulation_loads_no_heavy_library(short, tmp_path):
    code = (
        f"import sys; from scara_control import *; simulate('{short}').save('{tmp_path}'); "
        "print({'matplotlib', 'sympy', 'llvmlite', 'rclpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_table_too_long_to_simulate_is_refused_before_it_is_planned(tmp_path):
    table, stages = tmp_path / "long.csv", []
    table.write_text("t,x,y,z,yaw\n0,0.85,0,0.3,0\n2000,0.85,0.1,0.3,0\n")
    with pytest.raises(api.InputError, match=r"line 3.*lasts 2000 s.*at most 1800 s"):
        api.simulate(table, progress=lambda stage, _: stages.append(stage))
    assert "Planning" not in stages
