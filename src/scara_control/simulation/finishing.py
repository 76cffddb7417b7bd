"""What is added to the log of a run once it is over, offline or on the nodes."""

from dataclasses import replace

from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.path_error import lag_and_path_error
from scara_control.model.kinematics import tool_poses
from scara_control.model.trajectory import Trajectory
from scara_control.simulation.accelerometer import accelerometer_columns
from scara_control.timing.plan import Plan


def with_accelerometer(experiment: Experiment, log: RunLog) -> RunLog:
    """Only a simulated arm with springs has one."""
    robot, plant = experiment.plant_robot, experiment.settings.plant
    if not robot.elastic_roles or robot.problems or "driver" in log.figures:
        return log
    motion = log.joints.time, log.position, log.velocity
    columns = accelerometer_columns(robot, *motion, plant.accelerometer_noise, plant.seed)
    return replace(log, columns=log.columns | columns)


def against_the_program(experiment: Experiment, plan: Plan, log: RunLog) -> RunLog:
    """A corrected command leaves the path on purpose, so errors are from the program's own path."""
    if plan.uncorrected_task is None or "new_targets_s" in log.figures:
        return log
    added, wanted = (each.at(log.path_time) for each in (plan.task, plan.uncorrected_task))
    arrays = zip(log.task.arrays[1:], wanted.arrays[1:], added.arrays[1:], strict=True)
    task = Trajectory(log.task.time, *(logged + a - b for logged, a, b in arrays))
    if log.path_error is None:
        return replace(log, task=task)
    tool = tool_poses(experiment.robot.geometry, log.position)[:, :3]
    longest = 2 * experiment.settings.driver.max_lag
    lag, error = lag_and_path_error(task.time, task.position[:, :3], tool, longest)
    return replace(log, task=task, lag=lag, path_error=error)
