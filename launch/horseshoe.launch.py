"""The horseshoe's plant, with robot_state_publisher and RViz, and one throw."""

import sys

from launch import Action, LaunchDescription

from experiment_io.settings import declarations
from experiment_io.shipped import shipped
from experiment_io.text import parse_number
from horseshoe_sim.model.urdf import ROOT_FRAME, scene_urdf
from horseshoe_sim.settings import NAMESPACE, ThrowSettings
from horseshoe_sim.simulation.experiment import Experiment
from plant_ros import launching

SETTINGS = declarations(ThrowSettings)


def generate_launch_description() -> LaunchDescription:
    arguments = [(s.name, f"{s.default:g}", s.description) for s in SETTINGS]
    arguments.append(("scene", "", "A scene file to lay over config/horseshoe.yaml"))
    return launching.describe(start, NAMESPACE, arguments)


def start(launch: launching.GraphLaunch) -> list[Action]:
    values = launch.values
    given = {s.name: parse_number(values[s.name], "launch arguments", s.name) for s in SETTINGS}
    if values["scene"]:
        given["scene"] = values["scene"]
    experiment = Experiment.load(**given)
    options = [f"--{name}={value}" for name, value in given.items()]
    return [
        *launch.nodes(experiment.describe_graph(launch.lockstep)),
        *launch.viewers(scene_urdf(experiment.scene), shipped("config/horseshoe.rviz"), ROOT_FRAME),
        launch.client([sys.executable, "-m", "horseshoe_sim", "run", *options]),
    ]
