"""The cart's plant and controller, with robot_state_publisher and RViz, running one task."""

import sys

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from cart_pendulum_sim.model.urdf import ROOT_FRAME, make_urdf
from cart_pendulum_sim.options import OPTIONS, flag
from cart_pendulum_sim.settings import NAMESPACE, SWING_UP, TASKS
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import describe_graph
from experiment_io.shipped import shipped
from plant_ros import launching


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "task", default_value=SWING_UP, description="What to do.", choices=list(TASKS)
            ),
            DeclareLaunchArgument(
                "controller",
                default_value="true",
                description="If false, the plant waits at the task's start for your controller.",
                choices=["true", "false", "True", "False"],
            ),
            # These are the options of `cart-pendulum run`. Empty means the default.
            *(
                DeclareLaunchArgument(name, default_value="", description=option.help)
                for name, option in OPTIONS.items()
            ),
            *launching.shared_arguments(NAMESPACE),
            OpaqueFunction(function=start),
        ]
    )


def start(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    launch = launching.GraphLaunch(context)
    given = {name: values[name] for name in OPTIONS if values[name]}
    experiment = Experiment.load(values["task"], **given)
    plant, controller = describe_graph(experiment, launch.lockstep)
    viewers = launch.viewers(
        make_urdf(experiment.cart), shipped("config/cart_pendulum.rviz"), ROOT_FRAME
    )
    if values["controller"].lower() == "false":
        return [*launch.nodes([plant]), *viewers]
    options = [f"{flag(name)}={text}" for name, text in given.items()]
    command = [sys.executable, "-m", "cart_pendulum_sim", "run", experiment.task, *options]
    return [*launch.nodes([plant, controller]), *viewers, launch.client(command)]
