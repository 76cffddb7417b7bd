"""A motion whose log shows a robot's masses and friction."""

from __future__ import annotations

from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from experiment_io.errors import LimitError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_notes, no_progress
from experiment_io.result import Contents, Result
from experiment_io.settings import check_number
from scara_control.api.inputs import input_files, load_experiment
from scara_control.api.keywords import CellOptions
from scara_control.cell.check import CollisionError
from scara_control.commissioning.identification.excitation import exciting_moves
from scara_control.commissioning.identification.excitation_program import program_text
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.model.kinematics import tool_poses
from scara_control.model.robot import Robot
from scara_control.programs.program import Program, parse_program

if TYPE_CHECKING:
    from typing_extensions import Unpack

PROGRAM_NAME = "program.yaml"

_SLOWER, _SLOWEST = 0.75, 0.02
_NARROWER, _NARROWEST = 0.8, 0.1


class Excitation(Result):
    """An exciting motion. Saving it writes program.yaml, and leaves other results alone."""

    TABLE_NAME, FILE_NAMES, HAS_SUMMARY_FILE, HAS_REPORT = None, (PROGRAM_NAME,), False, False
    ANNOUNCED = MappingProxyType({"Program": PROGRAM_NAME})

    program: Program
    """The motion, to give to `simulate` or `run`."""


@takes_keywords(CellOptions)
def excite(
    *,
    duration: float = 30.0,
    speed: float = 0.5,
    range: float = 0.8,
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Unpack[CellOptions],
) -> Excitation:
    """Make a program of about ``duration`` seconds, whose log `identify` can fit.

    ``speed`` is its fraction of the speed and acceleration limits, and ``range`` its fraction of
    each joint's range. It stays inside the joints' limits, and is narrowed until it is free of the
    ``cell`` and of the arm itself.
    """
    duration = check_number(duration, "--duration", 2, 600)
    speed, range = check_number(speed, "--speed", 0.05, 1), check_number(range, "--range", 0.05, 1)
    seed = int(check_number(seed, "--seed", 0, 2**32 - 1))
    experiment = load_experiment(options)
    robot = experiment.robot
    while True:
        progress("Choosing moves", 0.0)
        text = program_text(robot, exciting_moves(robot, duration, speed, range, seed))
        try:
            motion = prepare_motion(experiment, parse_program(text, PROGRAM_NAME), progress)
            break
        except CollisionError:
            range *= _NARROWER
            if range < _NARROWEST:
                raise
        except LimitError:
            # Only the efforts can be over their limits, and a slower motion needs less.
            speed *= _SLOWER
            if speed < _SLOWEST:
                raise
    if robot.problems:
        log_notes(["the masses are unknown, so no effort was checked; try a low --speed first"])

    time, points = motion.joints.time, tool_poses(robot.geometry, motion.joints.position)[:, :3]
    extent = zip("xyz", points.min(axis=0), points.max(axis=0), strict=True)
    spans = ", ".join(f"{axis} {low:.3f} to {high:.3f} m" for axis, low, high in extent)
    facts = {
        "Motion": f"{time[-1]:.3g} s at up to {speed:.0%} of the speed limits, "
        f"over {range:.0%} of the ranges",
        "Keep clear": f"{spans} for the tool, and room for the arm",
    }
    positions = {robot.joints[j].name: motion.joints.position[:, j] for j in robot.chain_order}
    contents = Contents(
        f"Exciting motion for {robot.name}",
        {"robot": robot.name, "duration_s": float(time[-1]), "speed": speed},
        facts,
        {"t": time, **positions},
        lambda: {PROGRAM_NAME: text},
        tables=[_peak_table(robot, motion)],
        inputs=input_files(experiment),
    )
    result = Excitation(lambda: contents)
    result.program = motion.plan.program
    return result


def _peak_table(robot: Robot, motion: Motion) -> list[list[str]]:
    _, q, v, a = motion.joints.arrays
    rows = [["Joint", "Positions", "Top speed", "Top acceleration"]]
    for role in robot.chain_order:
        unit = robot.joints[role].unit
        rows.append(
            [
                robot.joints[role].name,
                f"{q[:, role].min():.3g} to {q[:, role].max():.3g} {unit}",
                f"{np.abs(v[:, role]).max():.3g} {unit}/s",
                f"{np.abs(a[:, role]).max():.3g} {unit}/s²",
            ]
        )
    return rows
