"""The four nodes and their parameters: the one description that `scara run` and launch share."""

from dataclasses import asdict

from experiment_io.text import user_path
from plant_ros.graph import NodeSpec
from scara_control.model.kinematics import Vector
from scara_control.simulation.experiment import Experiment

NODE_NAMES = ("planner", "clik", "controller", "plant")


def describe_graph(experiment: Experiment, start: Vector | None, lockstep: bool) -> list[NodeSpec]:
    """``start`` is where the program that will be sent begins, or None if there is none."""
    experiment.robot.dynamics()  # Refuses here what plant and controller would refuse.
    settings, files = experiment.settings, experiment.files
    robot = {
        "robot": files.robot and str(user_path(files.robot).absolute()),
        "tool": files.tool,
        "xacro_args": files.xacro_args,
    }
    loop, assumed = asdict(settings.loop), {"payload": experiment.assumed_payload}
    if lockstep:
        loop["priority"] = 0
    # The brakes keep the arm exactly at the start until its motion is there, however long that
    # takes. In lockstep no command can be late, so the motion begins with the first one.
    timing = {"wait_for_motion": start is not None, "settle_time": 0.0 if lockstep else None}
    world = {"payload": experiment.payload, "initial_position": start, "lockstep": lockstep}
    parameters = {
        "planner": robot | loop | assumed | asdict(settings.planner),
        "clik": robot | assumed | asdict(settings.clik),
        "controller": robot | loop | assumed | timing | asdict(settings.controller),
        "plant": robot | loop | world | asdict(settings.plant),
    }
    return [
        NodeSpec(
            name=name,
            executable=f"scara_{name}",
            module="scara_control.nodes.executables",
            parameters={key: value for key, value in parameters[name].items() if value is not None},
        )
        for name in NODE_NAMES
    ]
