"""From a URDF without inertials to a model that controls the realistic arm, by the commands."""

import csv
import dataclasses
import json
import os
import re

import numpy as np
import pytest

from scara_control import excite
from scara_control.commissioning.identification.excitation import exciting_moves, joint_box
from scara_control.commissioning.identification.recording import read_recording
from scara_control.description.loading import load_robot
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.model.dynamics import efforts
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.programs.loading import load_program
from scara_control.settings.robot import RobotSettings
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.closed_loop import ClosedLoop

# docs/identification.md states its figures for more of the plant's seeds, and longer logs.
SEEDS = range(int(os.environ.get("IDENTIFICATION_SEEDS", "1")))
SECONDS = 12 if len(SEEDS) == 1 else 30


def true_model(experiment):
    """Return the simulated arm, with its seeded errors and friction, as a controller's robot."""
    robot, plant = experiment.robot, experiment.settings.plant
    arms = ArmBuilder(robot, experiment.settings.loop.period_ns)

    class Truth(Robot):
        def constants(self, payload):
            return arms.build(payload if isinstance(payload, Load) else Load(payload), plant).k

    dry = zip(robot.joints, arms.build(Load(0.0), plant).coulomb_friction, strict=True)
    joints = tuple(dataclasses.replace(joint, coulomb_friction=f) for joint, f in dry)
    fields = {field.name: getattr(robot, field.name) for field in dataclasses.fields(robot)}
    return Truth(**fields | {"joints": joints})


@pytest.mark.parametrize("seed", SEEDS)
def test_one_noisy_log_gives_a_model_that_predicts_and_tracks(
    tmp_path, scara, course_urdf, course_motion, seed
):
    bare, log = tmp_path / "bare.urdf", tmp_path / "log/log.csv"
    bare.write_text(re.sub("<inertial>.*?</inertial>", "", course_urdf, flags=re.DOTALL))
    plant = ("--settings", "realistic", "--seed", seed)
    for command in (
        ("excite", "--robot", bare, "--duration", SECONDS, "--out", tmp_path),
        ("sim", tmp_path / "program.yaml", *plant, "--out", log.parent),
        ("identify", log, "--robot", bare, "--payload", 5, "--out", tmp_path),
    ):
        result = scara(*map(str, command))
        assert result.returncode == 0, result.stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["undetermined"] == []
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<h2>Efforts that") == 2
    assert summary["held_out_error"] < 0.03

    # Only what hardware would give was read, and that is not the truth.
    found = load_robot(RobotSettings(str(tmp_path / "robot.yaml")))
    recording = read_recording(str(log), found)
    with log.open() as file:
        row = list(csv.DictReader(file))[1000]
    assert recording.position[1000, 0] == float(row["q_meas.theta1"]) != float(row["q.theta1"])
    assert recording.effort[1000, 0] == float(row["tau_cmd.theta1"]) != float(row["tau.theta1"])

    gains = {"controller__kp": [1000, 1000, 500, 500], "controller__kd": [100, 100, 70, 80]}
    course = Experiment.load(settings="realistic", plant__seed=seed, **gains)
    truth, (_, q, v, a) = true_model(course), course_motion.joints.arrays
    needed, predicted = (
        efforts(model.dynamics(5.0), q, v, a)
        + np.sign(v) * [joint.coulomb_friction for joint in model.joints]
        for model in (truth, found)
    )
    shares = np.linalg.norm(predicted - needed, axis=0) / np.linalg.norm(needed, axis=0)
    assert shares.max() < 0.03
    runs = [
        ClosedLoop(
            dataclasses.replace(course, robot=model, other_robot=course.robot), course_motion
        ).run()
        for model in (truth, found, course.robot)
    ]
    assert not any(run.fault for run in runs)
    best, identified, nominal = (run.rms_error for run in runs)
    print(f"held out {summary['held_out_error']:.2%}, course efforts {shares.max():.2%}, ", end="")
    print(f"µm: true {best * 1e6:.1f}, found {identified * 1e6:.1f}, nominal {nominal * 1e6:.1f}")
    assert identified < 2 * best < nominal


@pytest.mark.parametrize("order", ["RRPR", "PRRR", "RRP"])
def test_the_motion_keeps_to_its_share_of_the_limits(tmp_path, load, random_urdf, order):
    urdf = re.sub("<inertial>.*?</inertial>", "", random_urdf(order, seed=1))
    robot = load(urdf, "joints: {joint0: {acceleration: 9, lower: 0.2, upper: 1.2}}")
    file = str(tmp_path / "arm.yaml")
    excite(duration=6, speed=0.3, range=0.5, robot=file).save(tmp_path)
    program = load_program(str(tmp_path / "program.yaml"))
    _, q, v, a = prepare_motion(Experiment.load(file), program).joints.arrays
    first = robot.chain_order[0]
    assert 0.45 - 1e-5 <= q[:, first].min() < q[:, first].max() <= 0.95 + 1e-5
    assert 0.5 * 0.3 * 9 < np.abs(a[:, first]).max() <= 0.3 * 9
    assert np.abs(v).max() <= 0.3 * 20


def test_a_heavy_load_slows_the_motion_until_its_efforts_fit(tmp_path, capsys):
    excite(duration=4, speed=1.0, payload=35.0).save(tmp_path)
    assert "100% of the speed limits" not in capsys.readouterr().out
    prepare_motion(Experiment.load(payload=35.0), load_program(str(tmp_path / "program.yaml")))


def test_the_motion_never_straightens_the_elbow_and_follows_its_seed(robot):
    centre, half = joint_box(robot, 0.8)
    assert centre[1] + half[1] == pytest.approx(-0.1 * np.pi / 2)
    one, same, other = (exciting_moves(robot, 3, 0.5, 0.8, seed)[0].target for seed in (1, 1, 2))
    assert (one == same).all()
    assert (one != other).any()
