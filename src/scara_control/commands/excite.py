"""What ``scara excite`` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from experiment_io.console import print_facts, print_notes, progress_display
from experiment_io.errors import LimitError
from experiment_io.results import check_writable, replacing_files
from scara_control.commissioning.identification.excitation import Move, exciting_moves
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.robot import Robot
from scara_control.programs.program import PROGRAM_FORMAT, parse_program
from scara_control.reports.robot_summary import print_table

PROGRAM_NAME = "program.yaml"

_SLOWER, _SLOWEST = 0.75, 0.02


def excite(
    out: Path, duration: float, speed_share: float, range_share: float, seed: int, **setup: Any
) -> None:
    check_writable(out)
    experiment, path = Experiment.load(**setup), out / PROGRAM_NAME
    robot, share = experiment.robot, speed_share
    with progress_display() as progress:
        while True:
            progress("Choosing moves", 0.0)
            text = program_text(robot, exciting_moves(robot, duration, share, range_share, seed))
            try:
                motion = prepare_motion(experiment, parse_program(text, str(path)), progress)
                break
            except LimitError:
                # Only the efforts can be over their limits, and a slower motion needs less.
                share *= _SLOWER
                if share < _SLOWEST:
                    raise
    with replacing_files(out) as staging:
        (staging / PROGRAM_NAME).write_text(text, encoding="utf-8")

    corners = tool_poses(robot.geometry, motion.joints.position[::20])[:, :3]
    extent = zip("xyz", corners.min(axis=0), corners.max(axis=0), strict=True)
    facts = {
        "Motion": f"{motion.joints.time[-1]:.3g} s at up to {share:.0%} of the speed limits",
        "Keep clear": ", ".join(f"{x} {low:.3f} to {high:.3f} m" for x, low, high in extent)
        + " for the tool, and room for the arm",
        "Program": str(path),
    }
    print_facts(f"Exciting motion for {robot.name}", facts)
    print_table(_peak_table(robot, motion))
    print_notes(robot.notes)
    if robot.problems:
        print_notes(["the masses are unknown, so no effort was checked; try a low --speed first"])


def program_text(robot: Robot, moves: Sequence[Move]) -> str:
    """The program starts where the ``moves`` end."""

    def place(target: Array) -> dict[str, Any]:
        # Rounding must not take a joint past its limit.
        joints = [(robot.joints[role], round(float(target[role]), 5)) for role in robot.chain_order]
        return {"joints": {j.name: min(max(q, j.lower), j.upper) + 0.0 for j, q in joints}}

    def line(value: object) -> str:
        return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10_000).strip()

    lines = [
        "# Written by `scara excite`. Log a run of it, and give that log to `scara identify`.",
        f"format: {PROGRAM_FORMAT}",
        "name: excite",
        "units: {length: m, angle: rad}",
        "profile: s-curve",
        f"start: {line(place(moves[-1].target))}",
        "moves:",
    ]
    for move in moves:
        seconds = float(np.ceil(move.duration * 100 + 0.01)) / 100
        lines.append(f"  - {line({'joint': place(move.target), 'duration': seconds})}")
    return "\n".join(lines) + "\n"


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
