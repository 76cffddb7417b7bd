"""Identification from logs that Pinocchio computes, for a URDF that has lost its inertials."""

import json
import re

import numpy as np
import pinocchio
import pytest
import yaml

from experiment_io.errors import InputError, RefusedError
from scara_control import identify
from scara_control.commissioning.identification.fit import fit_arm
from scara_control.commissioning.identification.recording import Recording, read_recording
from scara_control.commissioning.identification.verdict import check_fit, doubts
from scara_control.description.loading import load_description, load_robot
from scara_control.model import generated_dynamics
from scara_control.model.dynamics import efforts
from scara_control.settings.robot import RobotSettings

TIME = np.arange(6000) / 500
COULOMB = np.array([3.0, 2.0, 4.0, 0.5])


def stripped(urdf):
    return re.sub(r"<inertial>.*?</inertial>|<dynamics [^>]*>", "", urdf, flags=re.DOTALL)


def waves(seed, amplitudes, time=TIME):
    """Return q, v and a of three sines for each joint."""
    rng = np.random.default_rng(seed)
    rates, phases = rng.uniform(1, 6, (2, 3, 1, len(amplitudes)))
    angles = rates * time[:, None] + phases
    parts = (np.sin(angles), rates * np.cos(angles), -(rates**2) * np.sin(angles))
    return [part.sum(axis=0) * amplitudes / 3 for part in parts]


def predicted(robot, q, v, a, payload=None):
    """All in role order."""
    size = q.shape[1]
    state = (np.pad(x, ((0, 0), (0, 4 - size))) for x in (q, v, a))
    coulomb = [joint.coulomb_friction for joint in robot.joints[:size]]
    return efforts(robot.dynamics(payload), *state)[:, :size] + coulomb * np.sign(v)


def shares(found, true):
    return np.linalg.norm(found - true, axis=0) / np.linalg.norm(true, axis=0)


def noisy(q, tau, seed=0):
    rng = np.random.default_rng(seed)
    return q + rng.normal(0, 2e-5, q.shape), tau + rng.normal(0, 0.1, tau.shape) * tau.std(axis=0)


def write_log(path, names, q, tau, time=TIME):
    header = ",".join(["t", *(f"{kind}.{name}" for kind in ("q", "tau") for name in names)])
    np.savetxt(path, np.column_stack((time, q, tau)), "%.9g", ",", header=header, comments="")
    return path


def run(log, out, robot=None, payload=None, validate=None):
    identify(log, robot=robot, payload=payload, validate=validate).save(out)
    summary = json.loads((out / "summary.json").read_text())
    return load_robot(RobotSettings(str(out / "robot.yaml"))), summary


def course_log(robot, seed=0, payload=5.0, amplitudes=(1.2, 0.9, 0.3, 3.0)):
    q, v, a = waves(seed, np.array(amplitudes))
    q += [0, -0.5, 0.6, 0]
    return q, predicted(robot, q, v, a, payload) + COULOMB * np.sign(v)


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    """Drawing takes longer than fitting, and test_identification_loop.py draws one."""
    monkeypatch.setattr("scara_control.reports.identification.identification_report", lambda *_: "")


@pytest.fixture
def bare_course(tmp_path, course_urdf):
    (tmp_path / "bare.urdf").write_text(stripped(course_urdf))
    return load_description(RobotSettings(str(tmp_path / "bare.urdf")))


@pytest.mark.parametrize(
    ("order", "up"),
    [(order, (0, 0, 1)) for order in ("RRPR", "PRRR", "RPRR", "RRP")] + [("RRRP", (0, -1, 0))],
)
def test_any_arm_is_identified_from_a_bare_urdf(tmp_path, random_urdf, order, up):
    urdf = random_urdf(order, seed=3, up=up)
    (tmp_path / "bare.urdf").write_text(stripped(urdf))
    model = pinocchio.buildModelFromXML(urdf)
    model.gravity.linear = -9.81 * np.array(up, float)
    data, amplitudes = model.createData(), np.array([0.3 if k == "P" else 2.5 for k in order])

    def motion(seed, time):
        q, v, a = waves(seed, amplitudes, time)
        rigid = [pinocchio.rnea(model, data, *state).copy() for state in zip(q, v, a, strict=True)]
        return q, v, a, rigid + model.damping * v + COULOMB[: model.nv] * np.sign(v)

    q, _, _, tau = motion(0, TIME)
    names = list(model.names)[1:]
    log = write_log(tmp_path / "log.csv", names, *noisy(q, tau))
    robot, summary = run(log, tmp_path / "out", tmp_path / "bare.urdf")
    assert summary["undetermined"] == []
    roles = [names.index(name) for name in robot.role_names]
    *state, tau = (x[:, roles] for x in motion(1, TIME[::20]))
    assert shares(predicted(robot, *state), tau).max() < 0.015
    for pose in np.random.default_rng(0).uniform(-4, 4, (50, 4)):
        assert np.linalg.eigvalsh(generated_dynamics.mass_matrix(pose, robot.dynamics()))[0] > 0


@pytest.mark.parametrize("described", [False, True])
def test_a_belt_and_a_ball_screw_spline_are_found(tmp_path, load, course_urdf, described):
    drives = {
        "theta2": {"gear_ratio": 50, "coupling": {"theta1": 50}, "motor_link": "base_link"},
        "d3": {"gear_ratio": 300, "coupling": {"theta4": 40}},
        "theta4": {"gear_ratio": -30, "motor_link": "upper_arm"},
    }
    motor = {"rotor_inertia": 4e-4, "motor_friction": 1e-3}
    true = load(course_urdf, yaml.dump({"joints": {n: d | motor for n, d in drives.items()}}))
    log = write_log(tmp_path / "log.csv", true.role_names, *noisy(*course_log(true, payload=0)))
    load(stripped(course_urdf), yaml.dump({"joints": drives if described else {}}))
    robot, _ = run(log, tmp_path / "out", tmp_path / "arm.yaml")
    q, v, a = waves(5, np.array([1.0, 1.0, 0.3, 3.0]), TIME[::20])
    expected = predicted(true, q, v, a) + COULOMB * np.sign(v)
    assert shares(predicted(robot, q, v, a), expected).max() < 0.015
    if described:
        assert robot.joints[2].drive.ratios == {"d3": 300, "theta4": 40}
        assert robot.joints[2].drive.rotor_inertia == pytest.approx(4e-4, rel=0.03)


def test_a_declared_load_is_no_part_of_the_arm(tmp_path, robot, bare_course):
    log = write_log(tmp_path / "log.csv", robot.role_names, *course_log(robot, payload=8))
    q, v, a = waves(5, np.array([1.0, 1.0, 0.3, 3.0]), TIME[::20])
    for file, default in ((None, 5), (tmp_path / "bare.urdf", 0)):
        found, _ = run(log, tmp_path / "out", file, payload=8)
        assert found.masses.payload == pytest.approx(default)
        empty = predicted(robot, q, v, a, 0.0) + COULOMB * np.sign(v)
        assert shares(predicted(found, q, v, a, 0.0), empty).max() < 0.005
    # What the user's robot YAML says of anything else is kept.
    assert run(log, tmp_path / "out", payload=8)[0].joints[2].kp == 500


def test_the_users_settings_and_xacro_arguments_are_kept(tmp_path, robot, course_urdf):
    macro = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="$(arg name)">'
    text = re.sub("<robot [^>]*>", macro, stripped(course_urdf))
    (tmp_path / "arm.xacro").write_text(text.replace('effort="600"', 'effort="1"'))
    (tmp_path / "arm.yaml").write_text(
        "urdf: arm.xacro\nxacro_args: {name: mine}\ntool_offset: [0.1, 0, 0]\n"
        "joints: {theta2: {acceleration: 7, upper: 0.7}}\n"
    )
    q, tau = noisy(*course_log(robot))
    log = write_log(tmp_path / "log.csv", robot.role_names, q, tau)
    found, summary = run(log, tmp_path / "a/b", tmp_path / "arm.yaml", validate=str(log))
    assert found.identity == load_robot(RobotSettings(str(tmp_path / "arm.yaml"))).identity
    assert (found.name, found.joints[1].acceleration_limit) == ("mine", 7)
    # A limit of 1 N could not hold the arm up, and the log shows what the slide can give.
    assert 147 < found.joints[2].effort_limit < np.abs(tau[:, 2]).max()
    assert any(re.match("d3: .* placeholder", note) for note in summary["notes"])
    with pytest.raises(InputError, match="would replace"):
        run(log, tmp_path / "a/b", tmp_path / "a/b/robot.yaml")


def test_intervals_cover_the_textbook_values_and_the_delay_is_found(robot, bare_course):
    textbook = {
        "inertia.theta1": 27.8902,
        "inertia.theta1.theta2": 11.3276,
        "inertia.theta1.d3": -0.5,
        "inertia.d3": 40,
        "inertia.theta4": 3,
        "moment_x.forearm": 13.75,
        "moment_y.hand": 0,
        "lifted_mass": 15,
        "damping.d3": 25,
        "coulomb_friction.theta2": COULOMB[1],
    }
    misses, delays = [], []
    for seed in range(6):
        q, tau = noisy(*course_log(robot, seed), seed)
        fit = fit_arm(bare_course, Recording("log", TIME[:-4], q[:-4], tau[4:]), 0.0, 0.02)
        delays.append(fit.delay)
        found = {finding.parameter.name: finding for finding in fit.findings}
        misses += [(found[n].value - x) / found[n].interval for n, x in textbook.items()]
    assert np.mean(delays) == pytest.approx(0.008, abs=0.0005)
    assert np.mean(np.abs(misses) <= 1) >= 0.85
    # Nor are they so wide as to say nothing: the errors' deviation is ideally 1 / 1.96 of them.
    assert np.std(misses) > 0.25


def test_a_joint_that_never_moves_is_reported_as_undetermined(robot, bare_course):
    q, tau = noisy(*course_log(robot, amplitudes=(1.2, 0.9, 0.3, 0.0)))
    fit = fit_arm(bare_course, Recording("log", TIME, q, tau), 0.0, 0.02)
    unknown = {finding.parameter.name for finding in fit.findings if not finding.determined}
    assert {"inertia.theta4", "damping.theta4", "coulomb_friction.theta4"} <= unknown
    assert not {"inertia.d3", "lifted_mass", "damping.d3"} & unknown
    assert "cannot determine" in doubts(fit)[0]
    assert any("theta4: no motion in the held-out data" in note for note in doubts(fit))


def test_what_is_held_out_does_not_reach_the_fit(robot, bare_course):
    (q, before), (_, after) = (course_log(robot, payload=mass) for mass in (0.0, 10.0))
    # The second twelfth of the motion is held out.
    tau = np.where(np.abs(TIME[:, None] - 1.65) < 0.3, after, before)
    fit = fit_arm(bare_course, Recording("log", TIME, q, tau), 0.0, 0.02)
    assert fit.fitted.relative_errors.max() < 0.01
    assert fit.held_out.relative_errors[2] > 0.2
    assert "poorly" in doubts(fit)[0]


def test_gaps_and_uneven_stamps_do_no_harm(robot, bare_course):
    rng = np.random.default_rng(0)
    time = np.sort(np.arange(1200) / 100 + rng.uniform(0, 0.004, 1200))
    time = time[(np.abs(time - 3) > 0.4) & (rng.uniform(size=1200) > 0.03)]
    q, v, a = waves(0, np.array([1.2, 0.9, 0.3, 3.0]), time)
    recording = Recording("log", time - time[0], q, predicted(robot, q, v, a))
    assert fit_arm(bare_course, recording, 0.0, 0.02).held_out.relative_errors.max() < 0.005


def test_samples_that_were_stamped_on_arrival_still_fit(robot, bare_course):
    late = TIME + np.random.default_rng(0).exponential(5e-4, len(TIME))
    arrivals = np.maximum.accumulate(late) + 1e-8 * np.arange(len(TIME))
    recording = Recording("log", arrivals - arrivals[0], *course_log(robot))
    findings = fit_arm(bare_course, recording, 0.0, 0.02).findings
    found = {finding.parameter.name: finding.value for finding in findings}
    assert found["inertia.theta1"] == pytest.approx(27.8902, rel=0.02)
    assert found["inertia.d3"] == pytest.approx(40, rel=0.02)


def test_logs_that_no_arm_could_make_are_refused(robot, bare_course):
    q, tau = course_log(robot)
    with pytest.raises(RefusedError, match=r"no arm with positive masses.*theta4"):
        check_fit(fit_arm(bare_course, Recording("x", TIME, q, tau * [1, 1, 1, -1]), 0, 0.02), "x")
    with pytest.raises(RefusedError, match="hardly moves"):
        fit_arm(bare_course, Recording("x", TIME, 0 * q + q[0], tau), 0, 0.02)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("tau.d3", "force"), "line 1: needs the column 'tau.d3'"),
        (lambda text: text.replace("theta", "joint"), "its joints are joint1.*--robot"),
        (lambda text: text.replace("\n0.004,", "\n0.002,"), "line 4: t must increase"),
        (lambda text: text.replace("\n0.004,", "\nnan,"), "line 4: t must be a finite number"),
        (lambda text: text[:-60], "line 101: has . cells"),
        (lambda text: "a,b\n1,2\n", "neither a bag nor"),
    ],
)
def test_a_bad_table_is_named(tmp_path, robot, edit, message):
    q, tau = course_log(robot)
    log = write_log(tmp_path / "log.csv", robot.role_names, q[:100], tau[:100], TIME[:100])
    log.write_text(edit(log.read_text()))
    with pytest.raises(InputError, match=message):
        read_recording(str(log), robot)


@pytest.mark.parametrize(
    ("scales", "message"),
    [((1000, 1, 1), "is t in seconds"), ((1, 57.3, 1), "in rad and m"), ((1, 1, 0), "always 0")],
)
def test_wrong_units_are_named(tmp_path, robot, scales, message):
    time, q, tau = (x * k for x, k in zip((TIME, *course_log(robot)), scales, strict=True))
    with pytest.raises(InputError, match=message):
        read_recording(str(write_log(tmp_path / "x.csv", robot.role_names, q, tau, time)), robot)


def test_a_spreadsheets_table_and_a_bag_read_the_same(tmp_path, robot):
    pytest.importorskip("rosbags")
    from experiment_io.bags import write_bag

    time, q, tau = (x[:100] for x in (TIME, *course_log(robot)))
    names = robot.role_names[::-1]
    log = write_log(tmp_path / "log.csv", names, q[:, ::-1], tau[:, ::-1], time)
    header, _, rows = log.read_text().replace(",", ";").partition("\n")
    log.write_text(f"My arm\n{header}\n{rows.replace('.', ',')}\n", "utf-8-sig", newline="\r\n")
    write_bag(tmp_path / "bag", "arm", names, time, q[:, ::-1], 0 * q, tau[:, ::-1], "")
    for source in (log, tmp_path / "bag", tmp_path / "bag/bag.mcap"):
        recording = read_recording(str(source), robot)
        np.testing.assert_allclose(recording.time, time, atol=1e-9)
        np.testing.assert_allclose([recording.position, recording.effort], [q, tau], rtol=1e-8)
