"""From the API's arguments to an experiment and its program."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.errors import InputError, suggest
from experiment_io.progress import log_notes
from experiment_io.result import Result
from experiment_io.settings import check_number
from experiment_io.text import read_text, user_path
from scara_control.api.keywords import File, RobotOptions
from scara_control.control.law_file import names_a_file, with_absolute_path
from scara_control.control.laws import make_law
from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.programs.builder import ProgramBuilder
from scara_control.programs.correction import CORRECTION_NAME
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program, with_correction
from scara_control.settings import SECTIONS, Settings
from scara_control.settings.driver import TRAJECTORY
from scara_control.settings.planning import parse_shaping
from scara_control.settings.robot import RobotSettings

ProgramSource = File | Program | ProgramBuilder

# The setting that each keyword stands for.
_SETTINGS = {
    "timing": "planner__timing",
    "effort_reserve": "planner__effort_reserve",
    "continuous_duty": "planner__continuous_duty",
    "shaper": "planner__shaper",
    "approach": "goals__approach",
    "integral": "controller__integral",
    "closed_loop_clik": "controller__closed_loop_clik",
    "delay": "controller__expected_delay",
    "seed": "plant__seed",
    "one_process": "loop__one_process",
    "driver": "driver__driver",
    "states": "driver__states",
    "commands": "driver__commands",
    "allow_effort": "driver__allow_effort",
    "joints": "driver__command_joints",
}
_JOINT_GAINS = ("kp", "kd", "ki")
_LAW_OPTIONS = {"controller", "gains", "integral"}


def load_experiment(options: Mapping[str, Any]) -> Experiment:
    """``options`` are any of those in `keywords`. They go over the settings, in their order."""
    given = {name: value for name, value in options.items() if value is not None}
    sources = settings_sources(given.get("settings"))
    overrides: dict[str, Any] = {}
    for source in sources:
        overrides |= _flattened(source) if isinstance(source, Mapping) else {}
    overrides |= {setting: given[name] for name, setting in _SETTINGS.items() if name in given}
    overrides |= {f"controller__{k}": _per_joint(given[k]) for k in _JOINT_GAINS if k in given}
    if "cell" in given:
        overrides["planner__cell"] = os.fspath(given["cell"])
    if "shape" in given:
        overrides["planner__shape"] = str(parse_shaping(str(given["shape"]), "--shape"))
    if "speed" in given:
        overrides["supervisor__speed_override"] = _fraction(given["speed"])
    files = robot_files(options)  # type: ignore[arg-type]
    experiment = Experiment.load(
        _robot(given.get("robot")),
        files.tool,
        files.xacro_args,
        given.get("payload"),
        given.get("assumed_payload"),
        [os.fspath(source) for source in sources if not isinstance(source, Mapping)],
        _robot(given.get("plant_robot")),
        **overrides,
    )
    log_notes(experiment.robot.remarks)
    if experiment.settings.driver.driver == TRAJECTORY and given.keys() & _LAW_OPTIONS:
        log_notes(["a trajectory driver has its own servo, so no control law of ours runs"])
    return with_law(experiment, given.get("controller"), given.get("gains"))


def with_law(experiment: Experiment, law: object, gains: Mapping[str, Any] | None) -> Experiment:
    """``law`` is a name, a file, the user's object, or None for that of the settings."""
    law = experiment.settings.controller.law if law is None else law
    is_named = isinstance(law, str | Path)
    name = with_absolute_path(str(law)) if is_named else _object_name(law)
    overrides: dict[str, Any] = {"controller__law": name}
    own = dict(gains or {})
    if is_named and not names_a_file(name):
        overrides |= {f"controller__{k}": _per_joint(own.pop(k)) for k in _JOINT_GAINS if k in own}
    if own:
        overrides["controller__law_gains"] = [
            f"{key}={','.join(map(str, np.ravel(value).tolist()))}" for key, value in own.items()
        ]
    settings = experiment.settings.overridden(overrides)
    controller = replace(settings.controller, law_object=None if is_named else law)
    # A law that cannot be made is refused here, before anything is planned or started.
    make_law(experiment.robot, controller)
    return replace(experiment, settings=replace(settings, controller=controller))


def as_program(program: ProgramSource, correction: File | Result | None = None) -> Program:
    if not isinstance(program, str | Path | Program | ProgramBuilder):
        kind = type(program).__name__
        raise InputError("program", f"must be a file, a shipped name or a program, not a {kind}")
    loaded = load_program(program)
    return loaded if correction is None else with_correction(loaded, *_correction_text(correction))


def _correction_text(correction: File | Result) -> tuple[str, str]:
    if isinstance(correction, Result):
        if CORRECTION_NAME not in (files := correction.contents.files()):
            raise InputError("correction", "must be a file, or the result of `learn`")
        data = files[CORRECTION_NAME]
        return data.decode() if isinstance(data, bytes) else data, CORRECTION_NAME
    path = user_path(correction)
    path = path / CORRECTION_NAME if path.is_dir() else path
    return read_text(path), str(path)


def joint_vector(robot: Robot, values: ArrayLike, place: str) -> Vector:
    """Return positions that are given from base to tool in role order."""
    numbers, names = np.ravel(values).tolist(), robot.joint_names
    if len(numbers) != len(names):
        raise InputError(place, f"needs a position for each of {', '.join(names)}")
    given = {
        name: check_number(x, place, -1e6, 1e6) for name, x in zip(names, numbers, strict=True)
    }
    return tuple(given[name] for name in robot.role_names)


def robot_files(options: RobotOptions) -> RobotSettings:
    """Return what to read the robot from."""
    robot, tool, arguments = options.get("robot"), options.get("tool"), options.get("xacro_args")
    if isinstance(robot, Robot):
        if tool or arguments:
            raise InputError("robot", "is loaded already; give tool and xacro_args to load_robot")
        return RobotSettings(*robot.source)
    if isinstance(arguments, Mapping):
        arguments = " ".join(f"{name}:={value}" for name, value in arguments.items())
    return RobotSettings(None if robot is None else os.fspath(robot), tool, arguments)


def settings_sources(settings: Any) -> list[Any]:
    return [settings] if isinstance(settings, str | Path | Mapping) else list(settings or ())


def input_files(experiment: Experiment, program: Program | None = None) -> list[Path]:
    """Return the files that a result was made from, which saving it must spare."""
    names = [files.robot for files in (experiment.files, experiment.plant_files) if files]
    names += [*experiment.settings_files, experiment.settings.planner.cell]
    names += [program.source if program else None]
    names += [program.correction.source] if program and program.correction else []
    return [user_path(name).absolute() for name in names if name]


def _robot(robot: File | Robot | None) -> str | Robot | None:
    return robot if robot is None or isinstance(robot, Robot) else os.fspath(robot)


def _flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return ``{"rate": 500, "plant": {"delay": 0.002}}`` as `Settings.overridden` takes it."""
    defaults, overrides = Settings(), {}
    for key, value in values.items():
        node, entries = (
            (f"/**/{key}", value) if isinstance(value, Mapping) else ("/**", {key: value})
        )
        if node not in SECTIONS:
            nodes = [pattern[4:] for pattern in SECTIONS if pattern != "/**"]
            raise InputError("settings", f"there is no node '{key}'; {suggest(key, nodes)}")
        groups = [SECTIONS[node]] if isinstance(SECTIONS[node], str) else SECTIONS[node]
        owners = {name: group for group in groups for name in vars(getattr(defaults, str(group)))}
        for name, entry in entries.items():
            if name not in owners:
                where = "at the top" if node == "/**" else f"of the {key}"
                cause = f"there is no setting '{name}' {where}; {suggest(name, owners)}"
                raise InputError("settings", cause)
            overrides[f"{owners[name]}__{name}"] = entry
    return overrides


def _per_joint(gains: Any) -> list[Any]:
    values: list[Any] = np.ravel(gains).tolist()
    return values * 4 if len(values) == 1 else values


def _fraction(percent: object) -> float:
    if not isinstance(percent, Real) or not 1 <= float(percent) <= 100:
        raise InputError("speed", f"is in percent, from 1 to 100, but is {percent!r}")
    return float(percent) / 100


def _object_name(law: object) -> str:
    """The brackets keep a function called pd from being tuned as the shipped law of that name."""
    return f"{getattr(law, 'name', '') or getattr(law, '__name__', type(law).__name__)} (Python)"
