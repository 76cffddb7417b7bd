"""One round of learning: judge a run, and return a checked correction for the next."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError, RefusedError
from scara_control.commissioning.learning.alignment import Aligned, align
from scara_control.commissioning.learning.problem import (
    PADDING,
    at_knots,
    levers_of,
    make_problem,
    resting_events,
    tool_path,
)
from scara_control.commissioning.learning.quiet import ringing_rows
from scara_control.commissioning.learning.response import fit_responses
from scara_control.commissioning.learning.update import next_offsets
from scara_control.commissioning.signals import Signal, check_rate
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion
from scara_control.execution.nearest import distances
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.load import Load
from scara_control.model.trajectory import Trajectory
from scara_control.programs.correction import CORRECTION_NAME, Correction, History, robot_checksum
from scara_control.timing.correction import by_role, check_belongs, corrected, with_offsets
from scara_control.timing.shaping.shaping import choose_shaping

LOWEST_RATE = 100.0

_STEP, _LONGEST_MOTION = 0.005, 600.0
# A run is worse than the best one if it is this much further off. Less may be chance.
_WORSE = 1.2
_MORE_CAUTION, _MOST_CAUTION = 8.0, 1e9
# The share of the error that a round removes. Once rounds gain little, a low one averages noise.
_GAIN, _LATE_GAIN, _PROGRESS = 0.9, 0.3, 0.9
_PASSES = 2
_SHARES = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1)


@dataclass(frozen=True)
class Round:
    """``distance`` is the run's from the path, in m, at each ``time`` of the plan."""

    time: Array
    distance: Array
    # How far the log is from the command, in m, which tells whether that was the one it had.
    misfit: float
    correction: Correction
    # Whether the run's own correction made it worse, so that the best one before comes back.
    is_dropped: bool
    # Why only a share of the new correction could be taken, if so.
    shortfall: str = ""

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.distance**2)))


def learn_round(
    experiment: Experiment, motion: Motion, log: Signal, used: Correction | None
) -> Round:
    """``motion`` is the uncorrected one, and ``used`` the correction that the logged run had."""
    robot, joints = experiment.robot, motion.joints
    check_rate(log, LOWEST_RATE)
    _check_learnable(motion)
    used = used or _no_correction(experiment, joints)
    check_belongs(robot, used, joints)
    offsets = by_role(robot, used, used.offset)
    command = with_offsets(joints, offsets)
    arm = align(log, command, resting_events(motion.plan, joints), levers_of(robot.geometry))
    g, no_yaw = robot.geometry, np.array([1.0, 1.0, 1.0, 0.0])
    distance = distances(
        tool_path(g, joints, no_yaw), arm.time, tool_poses(g, arm.position) * no_yaw
    )
    result = Round(arm.time[arm.is_logged], distance[arm.is_logged], arm.misfit, used, False)

    history, rms = used.history, result.rms
    first = history.uncorrected_distance if history.rounds else rms
    history = dataclasses.replace(history, rounds=history.rounds + 1, uncorrected_distance=first)
    is_new = not np.array_equal(used.offset, used.best)
    if is_new and rms > min(_WORSE * history.best_distance, max(first, history.best_distance)):
        caution = min(history.caution * _MORE_CAUTION, _MOST_CAUTION)
        history = dataclasses.replace(history, caution=caution)
        back = dataclasses.replace(used, offset=used.best, history=history)
        return dataclasses.replace(result, correction=back, is_dropped=True)
    gain = _LATE_GAIN if is_new and rms > _PROGRESS * history.best_distance else _GAIN
    if not is_new or rms < history.best_distance:
        history = dataclasses.replace(history, best_distance=rms)
        used = dataclasses.replace(used, best=used.offset)
    used = dataclasses.replace(used, history=history, source=CORRECTION_NAME)
    correction, shortfall = _improved(experiment, motion, arm, command, used, gain)
    return dataclasses.replace(result, correction=correction, shortfall=shortfall)


def _improved(
    experiment: Experiment,
    motion: Motion,
    arm: Aligned,
    command: Trajectory,
    used: Correction,
    gain: float,
) -> tuple[Correction, str]:
    from scipy.interpolate import CubicSpline

    robot, plan, joints = experiment.robot, motion.plan, motion.joints
    dynamics = robot.known_dynamics(experiment.assumed_payload)
    step, offsets = float(used.time[1]), by_role(robot, used, used.offset)
    knots = np.arange(0.0, arm.time[arm.is_logged][-1], step)
    sent, reached = (
        at_knots(q, arm.time, knots) for q in (command.held_over(arm.time).position, arm.position)
    )
    responses = fit_responses(sent, reached, step, levers_of(robot.geometry))
    knots = step * np.arange(-PADDING, len(offsets) + PADDING, dtype=np.float64)
    load = Load(experiment.assumed_payload)
    shaping = choose_shaping(robot, plan.program, experiment.settings.planner, load)
    ringing = ringing_rows(robot, plan, joints, shaping, knots, levers_of(robot.geometry))
    # The nearest points of the path move with the arm, so it is solved again for where that goes.
    for _ in range(_PASSES):
        problem = make_problem(robot, dynamics, plan, joints, arm, offsets)
        padded, moved = next_offsets(problem, responses, used.history.caution, ringing)
        offsets = padded[PADDING:-PADDING]
        arm = arm._replace(position=arm.position + CubicSpline(knots, moved)(arm.time))
    change = offsets[:, [robot.role_names.index(name) for name in used.joint_names]] - used.offset

    shortfall = ""
    for share in _SHARES:
        trial = dataclasses.replace(used, offset=used.offset + share * gain * change)
        try:
            corrected(robot, dynamics, plan, joints, trial)
        except RefusedError as error:
            shortfall = shortfall or str(error).removesuffix(f", with the correction {used.source}")
        else:
            taken = f"only {share:.0%} of this round's change is taken, since with all of it: "
            return trial, taken + shortfall if share < 0.75 else ""
    corrected(robot, dynamics, plan, joints, used)
    remedy = "give the program more time or room"
    return used, f"the correction is unchanged, since with any more: {shortfall}; {remedy}"


def _check_learnable(motion: Motion) -> None:
    source, seconds = motion.plan.program.source, motion.joints.time[-1]
    if not motion.plan.motion_time or seconds < 8 * _STEP:
        raise InputError(source, "hardly moves, so there is nothing to learn")
    if seconds > _LONGEST_MOTION:
        raise InputError(
            source, f"takes {seconds:.4g} s, and may take {_LONGEST_MOTION:g} s to learn"
        )


def _no_correction(experiment: Experiment, joints: Trajectory) -> Correction:
    robot = experiment.robot
    step = max(_STEP, float(joints.time[1]))
    time = np.linspace(0.0, joints.time[-1], math.ceil(joints.time[-1] / step) + 1)
    planned = joints.at(time).position[:, robot.chain_order]
    names, history = tuple(robot.joint_names), History(0, 0.0, 0.0, 1.0)
    zero = np.zeros(planned.shape)
    return Correction("", names, robot_checksum(robot), time, zero, planned, zero, history)
