"""The closed loop in one process, with the same controller and plant that the nodes wrap."""

import numpy as np

from experiment_io.errors import RunFaultError
from experiment_io.progress import Progress, no_progress
from scara_control.control.controller import Controller
from scara_control.control.reference import Reference
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.log import RunLog
from scara_control.simulation.motion import Motion
from scara_control.simulation.plant import make_plant


def simulate(experiment: Experiment, motion: Motion, progress: Progress = no_progress) -> RunLog:
    robot, settings, joints = experiment.robot, experiment.settings, motion.joints
    period_ns = settings.loop.period_ns
    plant = make_plant(robot, experiment.payload, settings.plant, motion.start, period_ns)
    controller = Controller(robot, experiment.assumed_payload, settings.controller, period_ns)
    controller.follow(Reference([joints]), start_ns=0)

    rows = np.empty((len(joints), 3 * len(plant.names)))
    fault = None
    for tick in range(len(joints)):
        if tick % 500 == 0:
            progress("Simulating", tick / len(joints))
        q, v = plant.position, plant.velocity
        try:
            rows[tick] = q + v + plant.step(controller.step(tick * period_ns, q, v))
        except RunFaultError as error:
            if tick < 2:
                raise
            fault, rows, joints = str(error), rows[:tick], joints[:tick]
            break
    task = motion.plan.task.held_over(joints.time)
    position, velocity, effort = np.split(rows, 3, axis=1)
    return RunLog(task, joints, position, velocity, effort, fault=fault)
