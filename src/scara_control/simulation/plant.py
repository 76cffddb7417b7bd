"""The SCARA as a simulated plant."""

from lagrange_dynamics.plant import Axis, Plant
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Joint, Robot
from scara_control.settings import StopSettings


def make_plant(
    robot: Robot, payload: float | None, stops: StopSettings, position: Vector, period_ns: int
) -> Plant:
    axes = [_axis(joint, stops) for joint in robot.joints]
    return Plant(generated_dynamics, robot.dynamics(payload), axes, position, period_ns)


def _axis(joint: Joint, stops: StopSettings) -> Axis:
    margin = stops.slide_stop_margin if joint.prismatic else stops.revolute_stop_margin
    return Axis(joint.name, joint.effort_limit, joint.lower - margin, joint.upper + margin)
