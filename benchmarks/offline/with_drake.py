"""Drake's InverseDynamicsController in a diagram that runs wholly in C++.

It gets Runge-Kutta 2 at a fixed step, since Drake has no Runge-Kutta 4: half the evaluations that
the others make, for a motion that agrees less closely.
"""

import importlib.metadata

import numpy as np
from pydrake.multibody.parsing import Parser
from pydrake.multibody.plant import MultibodyPlant
from pydrake.systems import analysis, primitives
from pydrake.systems.controllers import InverseDynamicsController
from pydrake.systems.framework import DiagramBuilder
from pydrake.trajectories import PiecewisePolynomial

from offline.task import Array, Simulator, Task

VERSION = importlib.metadata.version("drake")


def _plant(urdf: str, joints: list[str]) -> MultibodyPlant:
    plant = MultibodyPlant(time_step=0.0)
    Parser(plant).AddModelsFromString(urdf, "urdf")
    plant.WeldFrames(plant.world_frame(), plant.GetFrameByName("base_link"))
    for name in joints:
        plant.AddJointActuator(name, plant.GetJointByName(name))
    plant.Finalize()
    return plant


def with_controller(task: Task) -> Simulator:
    joints, h, ticks = task.experiment.robot.role_names, task.period, len(task.position)
    builder = DiagramBuilder()
    plant = builder.AddSystem(_plant(task.plant_urdf, joints))
    believed = _plant(task.controller_urdf, joints)
    control = builder.AddSystem(
        InverseDynamicsController(believed, task.kp, 0 * task.kp, task.kd, True)
    )
    # Each row is in force around its tick, so that no rounding of the time picks its neighbour.
    breaks = (np.arange(ticks + 1) - 0.5) * h
    for rows, port in (
        (np.hstack((task.position, task.velocity)), control.get_input_port_desired_state()),
        (task.acceleration, control.get_input_port_desired_acceleration()),
    ):
        curve = PiecewisePolynomial.ZeroOrderHold(breaks, np.vstack((rows, rows[-1])).T)
        builder.Connect(
            builder.AddSystem(primitives.TrajectorySource(curve)).get_output_port(), port
        )
    hold = builder.AddSystem(primitives.ZeroOrderHold(h, len(joints)))
    builder.Connect(plant.get_state_output_port(), control.get_input_port_estimated_state())
    builder.Connect(control.get_output_port_control(), hold.get_input_port())
    builder.Connect(hold.get_output_port(), plant.get_actuation_input_port())
    logger = primitives.LogVectorOutput(plant.get_state_output_port(), builder, h)
    diagram = builder.Build()
    config = analysis.SimulatorConfig(
        integration_scheme="runge_kutta2", max_step_size=h, use_error_control=False
    )

    def run() -> Array:
        simulator = analysis.Simulator(diagram)
        analysis.ApplySimulatorConfig(config, simulator)
        context = simulator.get_mutable_context()
        plant.SetPositions(plant.GetMyMutableContextFromRoot(context), task.position[0])
        simulator.AdvanceTo((ticks - 1) * h)
        return logger.FindLog(context).data()[: len(joints)].T.copy()

    return run
