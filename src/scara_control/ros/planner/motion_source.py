"""The planner's end of ``task_setpoints``: from a program to all that the CLIK node needs."""

from rclpy.node import Node
from trajectory_msgs.msg import MultiDOFJointTrajectory

from plant_ros.parameters import declare_settings
from scara_control.control.clik import solve_clik
from scara_control.model.kinematics import Vector, padded
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.programs.program import Program
from scara_control.ros.wire import codec
from scara_control.ros.wire.windows import WindowSender, split_task
from scara_control.settings.loop import LoopSettings
from scara_control.settings.planning import ClikSettings, PlannerSettings
from scara_control.timing.planner import CheckedPlan, find_start, plan_checked


class MotionSource:
    """Declares the planner's and the loop's settings on ``node``."""

    def __init__(self, node: Node, robot: Robot) -> None:
        self._robot = robot
        self.settings = declare_settings(node, PlannerSettings)
        self.loop = declare_settings(node, LoopSettings)
        self._sender = WindowSender(
            node,
            MultiDOFJointTrajectory,
            codec.TASK_TOPIC,
            "clik",
            lambda window: codec.encode_task(window, robot.root_frame, robot.role_names),
        )

    @property
    def connected(self) -> bool:
        return self._sender.connected

    def send(self, motion_id: int, program: Program, measured: Vector, load: Load) -> CheckedPlan:
        """Plan, check and publish a motion, for an arm at ``measured`` that carries ``load``.

        A refused motion raises, and nothing of it is published.
        """
        dynamics, period_ns = self._robot.known_dynamics(load), self.loop.period_ns
        checked = plan_checked(
            self._robot, dynamics, program, period_ns, padded(measured), self.settings
        )
        plan = checked.plan
        joints, stated = None, plan.joint_stretches
        if stated:
            joints = solve_clik(
                self._robot, plan.task, checked.start, ClikSettings(), joint_stretches=stated
            )
        windows = split_task(motion_id, plan.task, plan.events, joints, load)
        self._sender.send_windows(windows)
        return checked

    def start_of(self, program: Program, measured: Vector, load: Load) -> Vector:
        """Return the joint positions that an arm at ``measured`` must go to before ``program``."""
        dynamics, period_ns = self._robot.known_dynamics(load), self.loop.period_ns
        return find_start(
            self._robot, dynamics, program, period_ns, padded(measured), self.settings
        )
