"""Planner, CLIK and controller on an outside driver. Read docs/hardware.md first."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from experiment_io.errors import InputError
from plant_ros import launching
from scara_control.cli.launch_options import LaunchOptions
from scara_control.execution.driver_checks import check_driver
from scara_control.programs.loading import load_program
from scara_control.ros.graph import describe_graph
from scara_control.settings.driver import PLANT

OPTIONS = LaunchOptions(
    "driver",
    "states",
    "commands",
    "allow_effort",
    "joints",
    "approach",
    "robot",
    "tool",
    "xacro_args",
    "payload",
    "controller",
    "timing",
    "speed",
    "one_process",
    "settings",
)


def generate_launch_description() -> LaunchDescription:
    program = "A program to run at once; with 'none', nothing is sent until a goal comes"
    return LaunchDescription(
        [
            DeclareLaunchArgument("program", default_value="none", description=program),
            *launching.text_arguments(OPTIONS.descriptions),
            *launching.shared_arguments("scara", hardware=True),
            OpaqueFunction(function=start),
        ]
    )


def start(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    launch, experiment = launching.GraphLaunch(context), OPTIONS.experiment(values)
    if experiment.settings.driver.driver == PLANT:
        raise InputError("launch arguments", "give a driver, or settings that name one")
    check_driver(experiment.robot, experiment.settings.driver)
    client = []
    if values["program"] != "none":
        load_program(values["program"])
        client = [launch.client(OPTIONS.command(values))]
    return [
        *launch.nodes(describe_graph(experiment, None, lockstep=False)),
        *launch.viewers(*OPTIONS.scene(experiment)),
        *client,
    ]
