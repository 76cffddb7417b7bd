"""The nodes and their parameters: the one description that `scara run` and launch share."""

from dataclasses import asdict

from experiment_io.text import user_path
from plant_ros.graph import NodeSpec
from scara_control.model.kinematics import Vector
from scara_control.settings.driver import PLANT
from scara_control.simulation.experiment import Experiment


def node_names(experiment: Experiment) -> tuple[str, ...]:
    plant = ("plant",) if experiment.settings.driver.driver == PLANT else ()
    return "planner", "clik", "controller", *plant


def describe_graph(experiment: Experiment, start: Vector | None, lockstep: bool) -> list[NodeSpec]:
    """``start`` is where the simulated arm begins the program that will be sent, if any."""
    settings, files = experiment.settings, experiment.files
    simulated = settings.driver.driver == PLANT
    if simulated:
        experiment.robot.dynamics()  # Refuses here what plant and controller would refuse.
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
    timing = {
        "wait_for_motion": start is not None or not simulated,
        "settle_time": 0.0 if lockstep else None,
        "lockstep": lockstep,
    }
    control = asdict(settings.controller) | asdict(settings.supervisor) | asdict(settings.driver)
    world = {"payload": experiment.payload, "initial_position": start, "lockstep": lockstep}
    parameters = {
        "planner": robot | loop | asdict(settings.planner) | asdict(settings.goals),
        "clik": robot | assumed | asdict(settings.clik),
        "controller": robot | loop | assumed | timing | control,
        "plant": robot | loop | world | asdict(settings.plant),
    }
    return [
        NodeSpec(
            name=name,
            executable=f"scara_{name}",
            module="scara_control.nodes.executables",
            parameters={key: value for key, value in parameters[name].items() if value is not None},
        )
        for name in node_names(experiment)
    ]
