"""A run on nodes that are already there. Their settings hold, so an option is obeyed or refused."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from experiment_io.errors import InputError
from scara_control.cell.cell_file import cell_path
from scara_control.execution.experiment import Experiment
from scara_control.ros.clients.arm_client import Client
from scara_control.settings.driver import PLANT, DriverSettings
from scara_control.settings.planning import PlannerSettings

_SECONDS_TO_ANSWER = 30.0
_PLANNER_OPTIONS = ("timing", "effort_reserve", "continuous_duty", "shaper")


def as_running(experiment: Experiment, namespace: str, options: Mapping[str, Any]) -> Experiment:
    """Return ``experiment`` with the planner's settings and the driver that the nodes have."""
    with Client(namespace, _SECONDS_TO_ANSWER) as client:
        planner = client.planner_settings(PlannerSettings)
        driver = client.controller_settings(DriverSettings)
    settings = experiment.settings
    for name in _PLANNER_OPTIONS:
        found, wanted = getattr(planner, name), getattr(settings.planner, name)
        if options.get(name) is not None and found != wanted:
            cause = f"the running planner has {name} {found}, not {wanted}"
            raise InputError(f"--{name.replace('_', '-')}", cause)
    if planner.cell and not cell_path(planner.cell).is_file():
        # It is on the planner's machine, where every goal is checked against it.
        planner = replace(planner, cell=None)
    driver = driver if settings.driver.driver == PLANT != driver.driver else settings.driver
    settings = replace(settings, planner=planner, driver=driver).for_driver()
    return replace(experiment, settings=settings)


def set_override(namespace: str, fraction: float) -> None:
    """Return once the running controller has that speed override."""
    with Client(namespace, _SECONDS_TO_ANSWER) as client:
        client.set_override(fraction)
