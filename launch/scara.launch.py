"""Planner, CLIK, controller and plant, with robot_state_publisher and RViz, running one program."""

from launch import Action, LaunchDescription

from experiment_io.errors import InputError
from plant_ros import launching
from scara_control.cli.launch_options import LaunchOptions
from scara_control.execution.prepared import hand_on_until_exit
from scara_control.execution.sequencing.rehearsal import prepare_program
from scara_control.model.load import Load
from scara_control.programs.loading import load_program
from scara_control.ros.graph import describe_graph
from scara_control.settings.driver import PLANT

OPTIONS = LaunchOptions("assumed_payload")


def generate_launch_description() -> LaunchDescription:
    return launching.describe(start, "scara", OPTIONS.arguments(program="course"))


def start(launch: launching.GraphLaunch) -> list[Action]:
    """Check the program as `scara run` does, so that no node starts for one that is refused."""
    values, experiment = launch.values, OPTIONS.experiment(launch.values)
    if experiment.settings.driver.driver != PLANT:
        raise InputError("settings", "they name a driver; use hardware.launch.py for that")
    start_position, client = None, []
    if values["program"] != "none":
        motion = prepare_program(experiment, load_program(values["program"]))
        start_position = motion.start
        hand_on_until_exit(motion, Load(experiment.assumed_payload))
        client = [launch.client(OPTIONS.command(values, experiment, launching.write_yaml))]
    return [
        *launch.nodes(describe_graph(experiment, start_position, launch.lockstep)),
        *launch.viewers(*OPTIONS.scene(experiment)),
        *client,
    ]
