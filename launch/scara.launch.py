"""Planner, CLIK, controller and plant, with robot_state_publisher and RViz, running one program."""

import sys

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from experiment_io.shipped import shipped
from experiment_io.text import parse_number
from plant_ros import launching
from scara_control.planning.loading import load_program
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.graph import describe_graph
from scara_control.simulation.motion import prepare_motion

# These have the meaning of the `scara run` options of the same names. Empty means the default.
OPTIONS = {
    "robot": "URDF, xacro or robot YAML; the course robot if empty",
    "tool": "The link that follows the path; the robot file's if empty",
    "xacro_args": "Arguments of a xacro file, as name:=value pairs",
    "payload": "The true load in kg; the robot file's if empty",
    "assumed_payload": "The load in kg that the controller is told; the true one if empty",
    "settings": "A parameter file to lay over config/scara.yaml",
}


def generate_launch_description() -> LaunchDescription:
    program = "YAML program, waypoint table or shipped program to run; 'none' only holds the arm"
    return LaunchDescription(
        [
            DeclareLaunchArgument("program", default_value="course", description=program),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in OPTIONS.items()
            ),
            *launching.shared_arguments("scara"),
            OpaqueFunction(function=start),
        ]
    )


def start(context: LaunchContext) -> list[Action]:
    """Check the program as `scara run` does, so that no node starts for one that is refused."""
    values = context.launch_configurations
    launch = launching.SimulationLaunch(context)
    given = {name: values[name] for name in OPTIONS if values[name]}
    masses = {
        name: parse_number(text, "launch arguments", name)
        for name, text in given.items()
        if name.endswith("payload")
    }
    experiment = Experiment.load(**(given | masses))
    robot = experiment.robot

    start_position, client = None, []
    if values["program"] != "none":
        start_position = prepare_motion(experiment, load_program(values["program"])).start
        options = [f"--{name.replace('_', '-')}={text}" for name, text in given.items()]
        command = [sys.executable, "-m", "scara_control", "run", *options, values["program"]]
        client = [launch.client(command)]
    return [
        *launch.nodes(describe_graph(experiment, start_position, launch.lockstep)),
        *launch.viewers(robot.urdf, shipped("config/scara.rviz"), robot.root_frame),
        *client,
    ]
