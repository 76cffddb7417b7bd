"""Prepare a program for an arm that is already somewhere: a real one, or a running plant."""

import math
from contextlib import suppress
from dataclasses import dataclass

from experiment_io.errors import InputError, RefusedError, RunFaultError
from experiment_io.progress import Progress
from experiment_io.text import read_text
from plant_ros.deployment import Deployment
from scara_control.execution.driver_checks import check_driver
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.execution.prepared import prepared_motion, starts_at
from scara_control.execution.sequencing.bookmarks import bookmark_file, program_file
from scara_control.execution.sequencing.rehearsal import prepare_program, start_of_program
from scara_control.execution.transmission import Transmission
from scara_control.model.kinematics import Vector, forward_kinematics
from scara_control.model.load import Load
from scara_control.programs.goals import program_to_joints
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.settings.driver import PLANT, TRAJECTORY
from scara_control.settings.goals import ALREADY_THERE

_SECONDS_FOR_DRIVER, _SECONDS_FOR_NODES, _SECONDS_IN_DRY_RUN = 15.0, 30.0, 5.0


@dataclass(frozen=True)
class Job:
    motion: Motion
    approach: Motion | None = None
    # None in a dry run without the arm.
    measured: Vector | None = None


def prepare_job(
    experiment: Experiment,
    program: Program,
    deployment: Deployment,
    dry_run: bool,
    progress: Progress,
) -> Job:
    """Look where the arm is, and check the program from there. Nothing is published."""
    from scara_control.ros.clients.first_look import read_position

    robot, settings = experiment.robot, experiment.settings
    check_driver(robot, settings.driver, sends=not dry_run and not deployment.attach)
    topic, seconds = settings.driver.states, _SECONDS_IN_DRY_RUN if dry_run else _SECONDS_FOR_DRIVER
    if deployment.attach:
        topic, seconds = "joint_states", _SECONDS_FOR_NODES
    progress("Looking where the arm is", 0.0)
    try:
        measured = read_position(deployment.namespace, topic, robot.role_names, seconds)
    except RunFaultError:
        if not dry_run:
            raise
        return Job(prepare_program(experiment, program, progress))

    if settings.driver.motor_positions and not deployment.attach:
        measured = tuple(Transmission(robot).joint_motion(measured).tolist())
    motion = prepared_motion(program, Load(experiment.assumed_payload))
    if motion and starts_at(motion, measured):
        return Job(motion, None, measured)
    motion = _prepare_from_start(experiment, program, measured, progress)
    start = motion.start
    # Behind running nodes other goals may come first, so only they can judge the start.
    if deployment.attach or math.dist(start, measured) <= ALREADY_THERE:
        return Job(motion, None, measured)
    if settings.goals.approach:
        way = program_to_joints(robot, start, settings.goals.approach_speed, program)
        return Job(motion, prepare_program(experiment, way, progress, measured=measured), measured)
    _check_start(experiment, start, measured)
    return Job(prepare_program(experiment, program, progress, measured=measured), None, measured)


def _prepare_from_start(
    experiment: Experiment, program: Program, measured: Vector, progress: Progress
) -> Motion:
    """Mostly the program can run in the arm's posture, and then one plan is enough."""
    if is_here(program.steps[0].target):
        return prepare_program(experiment, program, progress, measured=measured)
    if not program.reacts:
        with suppress(RefusedError):
            return prepare_motion(experiment, program, progress, measured=measured, approached=True)
    start = start_of_program(experiment, program, measured)
    return prepare_program(experiment, program, progress, measured=start)


def check_recovery(
    experiment: Experiment, program: Program, deployment: Deployment, dry_run: bool
) -> None:
    """Refuse unless it is ``program`` that the planner would go on with."""
    settings = experiment.settings
    if dry_run or deployment.attach:
        raise InputError("--recover", "takes no --dry-run, and for running nodes use `scara goal`")
    if settings.driver.driver == PLANT and not settings.goals.bookmark_file:
        raise InputError("--recover", "needs a --driver, since a simulated arm ends with its run")
    check_driver(experiment.robot, settings.driver)
    file = bookmark_file(settings.goals.bookmark_file, settings.driver.commands)
    if not file.is_file():
        raise RefusedError("no program was stopped on this arm, so there is nothing to go on with")
    if read_text(program_file(file)) != program.to_yaml():
        raise RefusedError(f"another program was stopped, or {program.source} has changed since")


def _check_start(experiment: Experiment, start: Vector, measured: Vector) -> None:
    robot, tolerance = experiment.robot, experiment.settings.driver.start_tolerance
    for joint, wanted, found in zip(robot.joints, start, measured, strict=True):
        if abs(wanted - found) > tolerance:
            pose = forward_kinematics(robot.geometry, measured)
            raise RefusedError(
                f"the arm is not at the program's start: joint {joint.name} is at {found:.4f}, "
                f"not {wanted:.4f} {joint.unit}. Ask for a slow move there with --approach, or "
                "start the program at x: {:.4f}, y: {:.4f}, z: {:.4f}, yaw: {:.4f}".format(*pose)
            )


def describe_dry_run(experiment: Experiment, job: Job) -> dict[str, str]:
    """Return what a run would send, as labelled lines."""
    robot, driver = experiment.robot, experiment.settings.driver
    order = robot.chain_order

    def listed(q: Vector) -> str:
        return ", ".join(f"{robot.joints[role].name} {q[role]:.4f}" for role in order)

    def message(motion: Motion) -> str:
        seconds = motion.joints.time[-1] / experiment.settings.supervisor.speed_override
        if driver.driver == TRAJECTORY:
            what = f"a series of JointTrajectory with a point every {driver.point_spacing:g} s"
        else:
            names = ", ".join(driver.command_joints or ()) or "the receiver's joints"
            what = f"efforts of {names} at the feedback's rate"
        return f"{what} on {driver.commands}, for {seconds:.4g} s"

    facts = {"Dry run": "nothing was sent; plan.csv has the setpoints"}
    facts["Arm"] = (
        f"at {listed(job.measured)}"
        if job.measured
        else f"not seen on {driver.states}, so it is taken to be at the start"
    )
    if job.approach:
        facts["Would approach by"] = message(job.approach)
    facts["Would send"] = message(job.motion)
    facts["First point"] = listed(job.motion.start)
    facts["Last point"] = listed(tuple(job.motion.joints.position[-1]))
    return facts
