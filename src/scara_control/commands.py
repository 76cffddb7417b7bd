"""What ``scara plan``, ``sim`` and ``run`` do."""

import os
from dataclasses import dataclass
from pathlib import Path

from experiment_io.console import print_facts, progress_display
from experiment_io.errors import RunFaultError
from experiment_io.progress import Progress
from experiment_io.results import REPORT_NAME, check_writable
from plant_ros.graph import DISCOVERY_VARIABLE, absolute_namespace, require_ros
from scara_control.planning.loading import load_program
from scara_control.reports.outcome import Outcome
from scara_control.simulation.experiment import Experiment, Motion, prepare_motion
from scara_control.simulation.graph import describe_graph
from scara_control.simulation.offline import simulate
from scara_control.simulation.online import INTERRUPTED, run_on_nodes


@dataclass(frozen=True)
class Request:
    """The command line's options."""

    program: str
    out: Path
    robot: str | None
    tool: str | None
    payload: float | None
    assumed_payload: float | None
    settings: str | None
    lockstep: bool = False
    namespace: str | None = None
    attach: bool = False


def plan(request: Request) -> None:
    with progress_display() as progress:
        outcome = Outcome.of_plan(*_prepare(request, progress))
    _finish(request, outcome)


def sim(request: Request) -> None:
    with progress_display() as progress:
        experiment, motion = _prepare(request, progress)
        log = simulate(experiment, motion, progress)
    _finish(request, Outcome.of_run(experiment, motion.plan, log))


def run(request: Request) -> None:
    require_ros("scara run")
    namespace = absolute_namespace(request.namespace or f"scara_{os.getpid()}")
    with progress_display() as progress:
        # The nodes check the motion too, but this way nothing is started for one that fails.
        experiment, motion = _prepare(request, progress)
        nodes = []
        if not request.attach:
            # Not a default: a sourced ROS sets this to SUBNET, and a simulation stays at home.
            os.environ[DISCOVERY_VARIABLE] = "LOCALHOST"
            nodes = describe_graph(experiment, motion.start, request.lockstep)
        os.environ.setdefault(DISCOVERY_VARIABLE, "LOCALHOST")
        log = run_on_nodes(experiment, motion.plan, nodes, namespace, progress)
    _finish(request, Outcome.of_run(experiment, motion.plan, log))
    if log.fault:
        raise KeyboardInterrupt if log.fault == INTERRUPTED else RunFaultError(log.fault)


def _prepare(request: Request, progress: Progress) -> tuple[Experiment, Motion]:
    check_writable(request.out)
    experiment = Experiment.load(
        request.robot, request.tool, request.payload, request.assumed_payload, request.settings
    )
    return experiment, prepare_motion(experiment, load_program(request.program), progress)


def _finish(request: Request, outcome: Outcome) -> None:
    with progress_display() as progress:
        progress("Writing the report", 0.0)
        # Matplotlib is slow to import, and neither a refusal nor the running loop needs it.
        from scara_control.reports.files import write_files

        facts = write_files(request.out, outcome)
    print_facts(outcome.title, facts | {"Report": str(request.out / REPORT_NAME)})
