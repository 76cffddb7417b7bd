"""The stop on contact, on the light robot with its shipped threshold."""

import re

import numpy as np
import pytest

import scara_control as api

# Across the arm and up, with a pick on the way.
JOB = (
    api.ProgramBuilder(length="mm", angle="deg", start=(350, -250, 150, 0))
    .joint((350, 250, 220, 0))
    .payload(1.0)
    .joint((400, -250, 120, 0))
    .line((400, 0, 200, 0), speed=500)
)


def run(*settings, **plant):
    return api.simulate(
        JOB, robot="light", settings=[*settings, {"plant": plant}], timing="fastest"
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_full_speed_run_with_a_pick_does_not_trip(seed):
    assert run("realistic", seed=seed).fault is None


@pytest.mark.parametrize(
    ("force", "start"), [((0, 30, 0), 0.45), ((0, 0, -30), 0.7), ((-30, 0, 0), 0.8)]
)
def test_30_newtons_are_caught_within_30_ms(force, start):
    stopped, free = (run("realistic", push=push, push_time=start) for push in (force, None))
    assert stopped.fault.startswith("contact: joint")
    rows = min(len(stopped.t), len(free.t))
    differs = np.abs(stopped.q_d[:rows] - free.q_d[:rows]).max(axis=1) > 1e-9
    assert start < stopped.t[differs.argmax()] <= start + 0.03


@pytest.mark.parametrize("force", [(30, 0, 0), (0, 30, 0), (0, 0, -30)])
def test_an_arm_that_has_not_moved_yet_feels_a_push(force):
    job = api.ProgramBuilder(start=(0.4, 0, 0.15, 0)).dwell(0.3)
    settings = ["realistic", {"plant": {"push": force, "push_time": 0.2}}]
    assert api.simulate(job, robot="light", settings=settings).fault.startswith("contact")


@pytest.mark.parametrize(("payload", "delay"), [(4, 0), (0, 0.004)])
def test_an_undeclared_load_or_delay_is_learnt(payload, delay):
    flaws = {"payload": payload, "assumed_payload": 0, "settings": {"plant": {"delay": delay}}}
    assert api.simulate("light-cycle", robot="light", **flaws).fault is None


def test_the_fault_gives_a_part_of_the_force_and_a_small_one_is_let_pass():
    fault = run(push=(0, 0, 30), push_time=0.8).fault
    assert 4.5 < float(re.match(r"contact: joint slide meets ([\d.]+) N", fault)[1]) < 30
    assert run(push=(0, 0, 3), push_time=0.8).fault is None
    assert run({"controller": {"contact_force": 0}}, push=(0, 0, 30), push_time=0.8).fault is None


def test_a_trajectory_driver_is_watched_by_the_efforts_that_it_reports(root, tmp_path):
    asked = {"controller": {"contact_force": 30}}
    assert run("odrive-feed-forward", asked).fault is None
    assert run("odrive-feed-forward", asked, push=(0, 30, 0), push_time=1).fault.startswith(
        "contact"
    )
    urdf = (root / "urdf/light_scara.urdf").read_text()
    (tmp_path / "bare.urdf").write_text(re.sub("(?s)<inertial>.*?</inertial>", "", urdf))
    silent = api.simulate(
        JOB, robot="light", settings=["denso", asked], plant_robot=tmp_path / "bare.urdf"
    )
    assert "reports no efforts" in silent.fault


@pytest.mark.parametrize(
    ("law", "picked", "declared"), [("computed-torque", 1.5, 0), ("adaptive", 5, 1)]
)
def test_a_load_that_is_not_as_declared_is_no_contact(law, picked, declared):
    """Each weighs more than the sixth of 30 N that stops the arm when it comes in mid-move."""
    job = api.ProgramBuilder(length="mm", start=(350, -100, 100, 0))
    job.jump((350, 0, 100, 0), lift=30).gripper("close").payload(picked, assumed=declared)
    job.dwell(0.05).jump((350, 150, 100, 0), lift=30)
    run = api.simulate(job, robot="light", controller=law, settings="realistic")
    assert run.fault is None
