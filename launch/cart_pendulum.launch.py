"""The cart's plant and controller, with robot_state_publisher and RViz, running one task."""

import sys

from launch import Action, LaunchDescription

from cart_pendulum_sim.model.urdf import ROOT_FRAME, make_urdf
from cart_pendulum_sim.options import OPTIONS, flag
from cart_pendulum_sim.settings import NAMESPACE, SWING_UP, TASKS
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import describe_graph
from experiment_io.shipped import shipped
from plant_ros import launching


def generate_launch_description() -> LaunchDescription:
    ours = "If false, the plant waits at the task's start for your controller."
    arguments = [
        ("task", SWING_UP, "What to do.", list(TASKS)),
        ("controller", "true", ours, launching.SWITCH),
        # These are the options of `cart-pendulum run`. Empty means the default.
        *((name, "", option.help) for name, option in OPTIONS.items()),
    ]
    return launching.describe(start, NAMESPACE, arguments)


def start(launch: launching.GraphLaunch) -> list[Action]:
    values = launch.values
    given = {name: values[name] for name in OPTIONS if values[name]}
    experiment = Experiment.load(values["task"], **given)
    plant, controller = describe_graph(experiment, launch.lockstep)
    viewers = launch.viewers(
        make_urdf(experiment.cart, with_masses=False),
        shipped("config/cart_pendulum.rviz"),
        ROOT_FRAME,
    )
    if values["controller"].lower() == "false":
        return [*launch.nodes([plant]), *viewers]
    options = [f"{flag(name)}={text}" for name, text in given.items()]
    command = [sys.executable, "-m", "cart_pendulum_sim", "run", experiment.task, *options]
    return [*launch.nodes([plant, controller]), *viewers, launch.client(command)]
