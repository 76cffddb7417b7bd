import dataclasses

import numpy as np
import pytest

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.model.dynamics import efforts
from scara_control.programs.program import parse_program

TICK = 1e-3


@pytest.fixture(scope="session")
def prepare(course):
    """Return the motion of a program or its text. ``planner`` has more of its settings."""

    def run(program, timing="program", robot=course.robot, planner=(), **options):
        chosen = {f"planner__{key}": value for key, value in dict(planner, timing=timing).items()}
        settings = course.settings.overridden(chosen)
        experiment = dataclasses.replace(
            course, robot=robot, settings=settings, assumed_payload=robot.masses.payload
        )
        program = parse_program(program, "job") if isinstance(program, str) else program
        return prepare_motion(experiment, program, **options)

    return run


@pytest.fixture(scope="session")
def light():
    return Experiment.load(robot="light").robot


@pytest.fixture(scope="session")
def changed(robot):
    """Return the course robot with each joint's value from a list. It has no viscous friction."""

    def change(**values):
        joints = (
            dataclasses.replace(
                joint,
                drive=dataclasses.replace(joint.drive, motor_friction=0.0),
                **{key: values[key][role] for key in values},
            )
            for role, joint in enumerate(robot.joints)
        )
        return dataclasses.replace(robot, joints=tuple(joints))

    return change


@pytest.fixture(scope="session")
def distances():
    def measure(points, line):
        """Return the distance of each point from the polyline through ``line``."""
        first, chord = line[:-1], np.diff(line, axis=0)
        offset = points[:, None] - first
        along = np.clip((offset * chord).sum(axis=2) / ((chord**2).sum(axis=1) + 1e-30), 0, 1)
        return np.linalg.norm(offset - along[..., None] * chord, axis=2).min(axis=1)

    return measure


@pytest.fixture(scope="session")
def tool_rates():
    def measure(motion):
        """Return the tool's speed, acceleration and jerk, from differences of its positions."""
        points = motion.plan.task.position[:, :3]
        return [np.linalg.norm(np.diff(points, n, axis=0), axis=1) / TICK**n for n in (1, 2, 3)]

    return measure


@pytest.fixture(scope="session")
def limit_use():
    def measure(robot, motion):
        """Return the peak use of each kind of limit, from differences of the joints' positions."""
        time, q = motion.joints.time[1:-1], motion.joints.position
        v, a, jerk = (q[2:] - q[:-2]) / (2 * TICK), np.diff(q, 2, 0) / TICK**2, np.diff(q, 3, 0)
        tau = efforts(robot.dynamics(), q[1:-1], v, a)
        # Differences mix the ticks on both sides of a change of load, or of dry friction.
        clean = np.ones(v.shape, bool)
        for event in motion.events:
            if event.assumed:
                later = time >= event.time
                tau[later] = efforts(robot.dynamics(event.assumed), q[1:-1], v, a)[later]
                clean[np.abs(time - event.time) < 1.5 * TICK] = False
        sliding = np.sign(np.diff(q, axis=0).round(8))
        dry = np.array([joint.coulomb_friction for joint in robot.joints])
        clean &= (sliding[1:] == sliding[:-1]) | (dry == 0)
        tau = (tau + dry * sliding[1:]) * clean
        needs = {"speed": v, "acceleration": a, "jerk": jerk / TICK**3, "effort": tau}
        return {
            kind: np.abs(values / [getattr(j, f"{kind}_limit") for j in robot.joints]).max()
            for kind, values in needs.items()
        }

    return measure
