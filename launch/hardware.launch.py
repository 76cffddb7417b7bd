"""Planner, CLIK and controller on an outside driver. Read docs/hardware.md first."""

from launch import Action, LaunchDescription
from launch.actions import LogInfo

from experiment_io.errors import InputError
from plant_ros import launching
from scara_control.cli.launch_options import LaunchOptions
from scara_control.execution.driver_checks import check_driver
from scara_control.programs.loading import load_program
from scara_control.ros.graph import describe_graph
from scara_control.settings.driver import PLANT

OPTIONS = LaunchOptions("driver", "states", "commands", "allow_effort", "joints", "approach")


def generate_launch_description() -> LaunchDescription:
    return launching.describe(start, "scara", OPTIONS.arguments(), hardware=True)


def start(launch: launching.GraphLaunch) -> list[Action]:
    values, experiment = launch.values, OPTIONS.experiment(launch.values)
    driver = experiment.settings.driver
    if driver.driver == PLANT:
        raise InputError("launch arguments", "give a driver, or settings that name one")
    check_driver(experiment.robot, driver)
    client = []
    if values["program"] != "none":
        load_program(values["program"])
        client = [launch.client(OPTIONS.command(values, experiment, launching.write_yaml))]
    names = ", ".join(experiment.robot.joint_names)
    return [
        LogInfo(msg=f"Waiting for the driver to publish {names} on {driver.states}"),
        LogInfo(msg=f"Waiting for its {driver.driver} controller to listen on {driver.commands}"),
        *launch.nodes(describe_graph(experiment, None, lockstep=False)),
        *launch.viewers(*OPTIONS.scene(experiment)),
        *client,
    ]
