"""The nodes and their parameters: the one description that `scara run` and launch share."""

import json
from dataclasses import asdict

from plant_ros.graph import NodeSpec, timing_parameters
from scara_control.description.loading import robot_path
from scara_control.execution.experiment import Experiment
from scara_control.execution.sequencing.bookmarks import bookmark_file
from scara_control.model.kinematics import Vector
from scara_control.settings.driver import EFFORT, PLANT
from scara_control.settings.robot import RobotSettings


def node_names(experiment: Experiment) -> tuple[str, ...]:
    plant = ("plant",) if experiment.settings.driver.driver == PLANT else ()
    return "planner", "clik", "controller", *plant


def describe_graph(
    experiment: Experiment, start: Vector | None, lockstep: bool, waits: bool = True
) -> list[NodeSpec]:
    """``start`` is where the simulated arm begins the program that will be sent, if any."""
    settings = experiment.settings
    simulated = settings.driver.driver == PLANT
    if simulated:
        experiment.robot.dynamics()  # Refuses here what plant and controller would refuse.
        experiment.plant_robot.dynamics()
    robot, arm = _files(experiment.files), _files(experiment.plant_files or experiment.files)
    loop, assumed = asdict(settings.loop), {"payload": experiment.assumed_payload}
    if lockstep:
        loop["priority"] = 0
    # The brakes keep the arm exactly at the start until its motion is there, however long that
    # takes. So the motion begins with the first command, as it does offline.
    timing = {
        "wait_for_motion": start is not None or not simulated,
        "settle_time": 0.0 if simulated and start is not None else None,
        "lockstep": lockstep,
    }
    control = asdict(settings.controller) | asdict(settings.supervisor) | asdict(settings.driver)
    world: dict[str, object] = {"payload": experiment.payload, "initial_position": start}
    world |= timing_parameters(lockstep, waits)
    parameters = {
        "planner": robot | loop | asdict(settings.planner) | asdict(settings.goals),
        "clik": robot | assumed | asdict(settings.clik),
        "controller": robot | loop | assumed | timing | control,
        "plant": arm | loop | world | asdict(settings.plant) | asdict(settings.mock),
    }
    if not simulated or settings.goals.bookmark_file:
        file = bookmark_file(settings.goals.bookmark_file, settings.driver.commands)
        parameters["planner"]["bookmark_file"] = str(file)
    given = {
        name: {key: value for key, value in parameters[name].items() if value not in (None, ())}
        for name in node_names(experiment)
    }
    if settings.loop.one_process:
        given = {"nodes": {"by_node": json.dumps(given)}}
    module = "scara_control.ros.executables"
    is_torque_driven = settings.driver.driver == EFFORT
    return [
        NodeSpec(name, f"scara_{name}", module, values, commands, commands and is_torque_driven)
        for name, values in given.items()
        for commands in [name in ("controller", "nodes")]
    ]


def _files(files: RobotSettings) -> dict[str, object]:
    file = files.robot and str(robot_path(files.robot).absolute())
    return {"robot": file, "tool": files.tool, "xacro_args": files.xacro_args}
