"""What ``scara pendant`` does: find or start the nodes, and serve their page until Ctrl-C."""

from __future__ import annotations

import asyncio
import importlib.util
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from experiment_io.errors import InputError, ScaraControlError
from motion_view.viewer import open_browser, require_viser
from plant_ros.deployment import Deployment
from plant_ros.graph import run_graph
from plant_ros.signals import acknowledge, catch_signals, raise_if_stopping
from scara_control.api.inputs import load_experiment
from scara_control.cell.cell_file import cell_in_force
from scara_control.description.loading import load_robot
from scara_control.execution.driver_checks import check_driver
from scara_control.execution.experiment import Experiment
from scara_control.pendant.pendant import Pendant
from scara_control.pendant.project import Project
from scara_control.ros.graph import describe_graph
from scara_control.settings.driver import PLANT
from scara_control.settings.loop import LoopSettings
from scara_control.settings.planning import PlannerSettings
from scara_control.settings.robot import RobotSettings

if TYPE_CHECKING:
    from scara_control.ros.clients.arm_client import Client


def serve_pendant(
    project: Project, port: int, namespace: str | None, attach: bool, options: dict[str, Any]
) -> None:
    """``options`` describe the arm to start. Running nodes are asked for theirs."""
    require_viser("pendant")
    if importlib.util.find_spec("tornado") is None:
        raise InputError("pendant", "needs the extra 'view': pip install 'scara_control[view]'")
    project.points()
    nodes, has_peers = [], attach
    if attach:
        for option in ("cell", "payload", "settings"):
            if options.get(option) not in (None, ()):
                raise InputError(f"--{option}", "running nodes have their own")
        namespace = namespace or "scara"
    else:
        experiment = load_experiment(options)
        check_driver(experiment.robot, experiment.settings.driver)
        cell_in_force(experiment.settings.planner.cell)
        nodes = describe_graph(experiment, None, lockstep=False)
        has_peers = experiment.settings.driver.driver != PLANT
    deployment = Deployment.from_options("scara", namespace, False, attach, has_peers)
    with (
        suppress(KeyboardInterrupt),
        catch_signals(),
        run_graph(nodes, deployment.namespace, has_peers=has_peers) as check_nodes,
    ):
        from scara_control.ros.clients.arm_client import Client

        def watch() -> None:
            raise_if_stopping()
            check_nodes()

        with Client(deployment.namespace, has_peers=has_peers) as client:
            if attach:
                experiment = running_experiment(client, options)
            pendant = Pendant(client, experiment, project)
            try:
                pendant.state()
                asyncio.run(_serve(pendant, experiment, port, deployment.namespace, watch))
            finally:
                acknowledge()
                if attach and pendant.is_moving_the_arm:
                    with suppress(ScaraControlError):
                        client.stop()


async def _serve(
    pendant: Pendant, experiment: Experiment, port: int, namespace: str, watch: Callable[[], None]
) -> None:
    from scara_control.pendant.server import Server
    from scara_control.pendant.view import View

    with closing(View(experiment)) as view:
        server = Server(pendant, view, port)
        print(f"The pendant for the arm in {namespace} is at\n{server.address}", flush=True)
        open_browser(server.address)
        await server.serve(watch)


def running_experiment(client: Client, options: dict[str, Any]) -> Experiment:
    """The robot's files may be given, since the nodes' may be on another machine."""
    given = {key: value for key in ("robot", "tool", "xacro_args") if (value := options.get(key))}
    files = RobotSettings(**given) if given else client.planner_settings(RobotSettings)
    experiment = Experiment.load(load_robot(files))
    client.check_robot(experiment.robot)
    planner, loop = client.planner_settings(PlannerSettings), client.planner_settings(LoopSettings)
    settings = replace(experiment.settings, planner=planner, loop=loop)
    return replace(experiment, settings=settings)
