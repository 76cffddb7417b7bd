"""The task that every simulator gets: the course program on the course URDF, in closed loop.

The URDF is used without its rotors, whose coupling none of the peers can express. The controller
takes the load for lighter than it is. An exact model would hold any simulator on the setpoints,
so that agreeing on the motion would prove little.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from experiment_io.shipped import shipped
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.programs.loading import load_program

Array = NDArray[np.float64]
# Runs the whole task from the start, and returns the joints' positions at each tick.
Simulator = Callable[[], Array]

PAYLOAD, ASSUMED_PAYLOAD = 5.0, 4.0
_URDF = "urdf/course_scara.urdf"


@dataclass(frozen=True)
class Task:
    """Setpoints have a row per tick, and the acceleration is the mean over the coming tick."""

    experiment: Experiment
    motion: Motion
    plant_urdf: str
    controller_urdf: str
    period: float
    kp: Array
    kd: Array
    position: Array
    velocity: Array
    acceleration: Array


def course_task() -> Task:
    course = Experiment.load()
    kp, kd = zip(*((joint.kp, joint.kd) for joint in course.robot.joints), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        told, true = Path(folder, "told.urdf"), Path(folder, "true.urdf")
        told.write_text(_urdf(ASSUMED_PAYLOAD))
        true.write_text(_urdf(PAYLOAD))
        experiment = Experiment.load(
            str(told), "tool", plant_robot=str(true), controller__kp=kp, controller__kd=kd
        )
    motion = prepare_motion(experiment, load_program("course"))
    joints, period = motion.joints, experiment.settings.loop.period_ns / 1e9
    acceleration = np.diff(joints.velocity, axis=0, append=joints.velocity[-1:]) / period
    return Task(
        experiment,
        motion,
        _urdf(PAYLOAD),
        _urdf(ASSUMED_PAYLOAD),
        period,
        np.array(kp),
        np.array(kd),
        joints.position,
        joints.velocity,
        acceleration,
    )


def _urdf(payload: float) -> str:
    """Return the URDF with this load, and with nothing to draw."""
    robot = ElementTree.parse(shipped(_URDF)).getroot()
    for link in robot.iter("link"):
        link[:] = link.findall("inertial")
    robot.find("link[@name='payload']/inertial/mass").set("value", repr(payload))
    # Drake drops the inertia of a link without mass.
    robot.find("link[@name='gripper']/inertial/mass").set("value", "0.5")
    return ElementTree.tostring(robot, encoding="unicode")
