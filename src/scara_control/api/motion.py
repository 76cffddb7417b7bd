"""Take one program through one motion: as a plan, in a simulation, or through the ROS nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_fault, log_notes, no_progress
from experiment_io.settings import check_number
from experiment_io.text import user_path
from scara_control.api.inputs import (
    ProgramSource,
    as_program,
    joint_vector,
    load_experiment,
    settings_sources,
)
from scara_control.api.keywords import (
    File,
    PlanOptions,
    RunOptions,
    SimulateOptions,
)
from scara_control.api.results import PlanResult, RunResult
from scara_control.description.loading import load_robot
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, check_stated_times
from scara_control.execution.sequencing.peripherals import devices_for
from scara_control.execution.sequencing.rehearsal import prepare_program
from scara_control.reports.stage import describe_stage
from scara_control.settings.driver import PLANT
from scara_control.simulation import offline
from scara_control.simulation.scripts import Scripts, read_inputs, read_parts

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from motion_view.viewer import Viewer


@takes_keywords(PlanOptions)
def plan(
    program: ProgramSource, *, progress: Progress = no_progress, **options: Unpack[PlanOptions]
) -> PlanResult:
    """Plan a motion and check it against the robot's limits. Nothing moves.

    ``program`` is a file, a shipped name such as ``"course"``, or a `ProgramBuilder`.
    The keywords are the options of ``scara plan``. An impossible motion raises `RefusedError`.
    """
    experiment, loaded = load_experiment(options), as_program(program, options.get("correction"))
    motion = prepare_program(experiment, loaded, progress, closed_loop=False)
    log_notes(motion.notes)
    return PlanResult.of(experiment, motion, options)


@takes_keywords(SimulateOptions)
def simulate(
    program: ProgramSource | PlanResult,
    *,
    start: ArrayLike | None = None,
    new_targets: Sequence[tuple[float, ProgramSource]] = (),
    inputs: File | None = None,
    parts: File | None = None,
    duration: float | None = None,
    rounds: int = 1,
    progress: Progress = no_progress,
    **options: Unpack[SimulateOptions],
) -> RunResult:
    """Simulate the closed loop, without ROS.

    The keywords are the options of ``scara sim``. The result of `plan` is run just as it was
    planned, with the keywords of that call unless they are given again. A run that faults is
    returned like any other, with its ``fault``.

    ``start`` puts the arm's joints there, off the path if need be. Each of ``new_targets`` is a
    time and a program, which then takes over from the moving arm without a stop.

    For a program that reacts, the tables ``inputs`` and ``parts`` script the signals and the
    camera, and ``duration`` ends it after so many seconds.

    With several ``rounds`` it learns from each run, as `learn` does, and returns the best.
    """
    if rounds != 1:
        if isinstance(program, PlanResult) or start is not None or new_targets:
            raise InputError("--rounds", "needs a program, which runs from its start to its end")
        return _in_rounds(partial(simulate, progress=progress), program, rounds, options, progress)
    targets = [
        (check_number(time, "--new-target", 0, 1e9), as_program(target))
        for time, target in new_targets
    ]
    experiment, motion = prepare(program, options, progress, start)
    names = (
        devices_for(motion.plan.program, experiment.settings.planner.cell).inputs if inputs else {}
    )
    scripts = Scripts(
        read_inputs(inputs, names) if inputs else (),
        read_parts(parts) if parts else None,
        None if duration is None else check_number(duration, "--duration", 0.01, 1e9),
    )
    log = offline.simulate(experiment, motion, progress, targets, scripts)
    log_fault(log.fault)
    tables = [user_path(file).absolute() for file in (inputs, parts) if file]
    return RunResult.of(experiment, motion, log, scripts=tables)


@takes_keywords(RunOptions)
def run(
    program: ProgramSource,
    *,
    rounds: int = 1,
    viewer: Viewer | None = None,
    progress: Progress = no_progress,
    **options: Unpack[RunOptions],
) -> RunResult | PlanResult:
    """Run the closed loop through the ROS 2 nodes, on the simulated plant or on a ``driver``.

    The keywords are the options of ``scara run``. A fault or Ctrl-C stops the arm, and the run so
    far is returned with its ``fault``. A ``dry_run`` sends nothing, and returns the plan.
    With several ``rounds`` it learns from each run, as `learn` does, and returns the best.
    """
    if rounds != 1 and not options.get("dry_run"):
        if options.get("recover"):
            raise InputError("--rounds", "does not go with --recover")
        return _in_rounds(partial(run, progress=progress), program, rounds, options, progress)
    from plant_ros.deployment import Deployment
    from scara_control.ros.job import (
        Job,
        check_recovery,
        describe_dry_run,
        prepare_job,
    )
    from scara_control.ros.run import run_on_nodes

    experiment, loaded = load_experiment(options), as_program(program, options.get("correction"))
    _check_nodes_can_load(experiment, options)
    lockstep, attach, dry_run = (bool(options.get(k)) for k in ("lockstep", "attach", "dry_run"))
    driven = experiment.settings.driver.driver != PLANT
    if (driven and lockstep) or (dry_run and not driven):
        cause = "a driver keeps its own time" if driven else "needs a --driver"
        raise InputError("--lockstep" if driven else "--dry-run", cause)
    for option, key in (("cell", "cell"), ("shape", "shaping")):
        if attach and options.get(option):
            cause = f"running nodes have their own; give it as the program's '{key}'"
            raise InputError(f"--{option}", cause)
    deployment = Deployment.from_options(
        "scara", options.get("namespace"), lockstep, attach, driven, bool(options.get("no_wait"))
    )
    if attach:
        from scara_control.ros import attaching

        experiment = attaching.as_running(experiment, deployment.namespace, options)
    if recovers := bool(options.get("recover")):
        check_recovery(experiment, loaded, deployment, dry_run)
    if (driven or attach) and not recovers:
        job = prepare_job(experiment, loaded, deployment, dry_run, progress)
    else:
        job = Job(prepare_program(experiment, loaded, progress))
    motion = job.motion
    log_notes(motion.notes)
    if dry_run:
        return PlanResult.of(experiment, motion, options, describe_dry_run(experiment, job))
    if viewer:
        stage = describe_stage(
            experiment, motion.plan.task, motion.joints, program=motion.plan.program
        )
        deployment = viewer.follow(stage, deployment, progress)
    if attach and (options.get("controller") or options.get("gains")):
        log_notes(["the running nodes keep their own control law and gains"])
    if attach and options.get("speed") is not None:
        attaching.set_override(deployment.namespace, experiment.settings.supervisor.speed_override)
    log = run_on_nodes(experiment, motion, deployment, progress, recovers)
    log_fault(log.fault)
    return RunResult.of(experiment, motion, log, attach)


def _in_rounds(
    run_once: Callable[..., Any],
    program: ProgramSource,
    rounds: int,
    options: Mapping[str, Any],
    progress: Progress,
) -> RunResult:
    from scara_control.api.learning import repeat

    others = {name: value for name, value in options.items() if name != "correction"}
    each, correction = partial(run_once, **others), options.get("correction")
    return repeat(load_experiment(options), program, correction, rounds, each, progress)


def prepare(
    program: ProgramSource | PlanResult,
    options: Mapping[str, Any],
    progress: Progress,
    start: ArrayLike | None = None,
) -> tuple[Experiment, Motion]:
    """Return what to simulate: a new plan, or the given one under the keywords of both calls."""
    if not isinstance(program, PlanResult):
        experiment = load_experiment(options)
        q = None if start is None else joint_vector(experiment.robot, start, "--start")
        loaded = as_program(program, options.get("correction"))
        check_stated_times(experiment, loaded)
        motion = prepare_program(experiment, loaded, progress, start=q)
        log_notes(motion.notes)
        return experiment, motion
    if start is not None:
        raise InputError("start", "a plan has its own; give the program, to plan it from there")
    if program.origin is None:
        raise InputError("program", "a plan that was loaded from a folder cannot be run again")
    if options.get("correction") is not None:
        raise InputError("correction", "changes the plan; give the program, to plan it again")
    planned, motion, earlier = program.origin
    merged = {**earlier, **{name: value for name, value in options.items() if value is not None}}
    merged["settings"] = [
        s for o in (earlier, options) for s in settings_sources(o.get("settings"))
    ]
    experiment = load_experiment(merged)
    if _planning_inputs(experiment) != _planning_inputs(planned):
        cause = "was planned for another robot, rate or timing; give the program, to plan it again"
        raise InputError("program", cause)
    return experiment, motion


def _planning_inputs(experiment: Experiment) -> tuple[object, ...]:
    settings = experiment.settings
    return experiment.robot, settings.loop.rate, settings.planner


def _check_nodes_can_load(experiment: Experiment, options: Mapping[str, Any]) -> None:
    """The nodes are processes of their own, and read the law and the robots from files."""
    if experiment.settings.controller.law_object is not None:
        cause = "the controller node cannot be given an object; save the law and give its .py file"
        raise InputError("controller", cause)
    for name, robot, files in (
        ("robot", experiment.robot, experiment.files),
        ("plant_robot", experiment.other_robot, experiment.plant_files),
    ):
        is_object = robot is options.get(name)
        if robot and is_object and load_robot(files).carrying(robot.masses.payload) != robot:
            raise InputError(name, "differs from its file, which is what the nodes would read")
