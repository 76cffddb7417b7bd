"""The planner node: turns programs into task setpoints, and shows the paths to RViz."""

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import MultiDOFJointTrajectory

from experiment_io.errors import RefusedError, ScaraControlError
from plant_ros import qos, status
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import give_way
from scara_control.model.kinematics import Vector, forward_kinematics, padded
from scara_control.nodes import wire
from scara_control.nodes.controller import MOVING
from scara_control.nodes.path_views import PathViews
from scara_control.nodes.robot_parameters import declare_payload, declare_robot
from scara_control.nodes.windows import WindowSender
from scara_control.planning.check import plan_checked
from scara_control.planning.program import Program, parse_program
from scara_control.settings.loop import LoopSettings

PROGRAM_TOPIC = "program"


class PlannerNode:
    def __init__(self, node: Node) -> None:
        give_way()
        self._clock, self._logger = node.get_clock(), node.get_logger()
        self._robot = robot = declare_robot(node)
        self._dynamics = robot.known_dynamics(declare_payload(node, robot))
        self._period_ns = declare_settings(node, LoopSettings).period_ns
        self._pending: Program | None = None
        self._arm_is_moving = False

        self._sender = WindowSender(
            node,
            MultiDOFJointTrajectory,
            wire.TASK_TOPIC,
            "clik",
            lambda window: wire.encode_task(window, robot.root_frame),
        )
        self._views = PathViews(node, robot)
        self._reader = JointReader(node, "joint_states", robot.joint_names)
        self._status = status.StatusPublisher(node, robot=robot.identity)
        node.create_subscription(JointState, "joint_states", self._on_state, qos.NEWEST_STATE)
        node.create_subscription(DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE)
        node.create_subscription(String, PROGRAM_TOPIC, self._on_program, qos.QUEUE)

    def _on_status(self, message: DiagnosticStatus) -> None:
        if message.name == "controller":
            self._arm_is_moving = message.message == MOVING

    def _on_program(self, message: String) -> None:
        try:
            if self._arm_is_moving or self._pending:
                raise RefusedError("the arm is still on its last motion")
            self._pending = parse_program(message.data, "program")
        except ScaraControlError as error:
            self._status.refuse(error)

    def _on_state(self, message: JointState) -> None:
        q = self._reader.read(message, "position")
        if q is None:
            return
        self._views.add_tool_pose(forward_kinematics(self._robot.geometry, padded(q)))
        if self._status.state == status.WAITING:
            if self._sender.connected:
                self._status.enter(status.READY)
        elif self._pending:
            program, self._pending = self._pending, None
            self._send(program, padded(q))

    def _send(self, program: Program, measured: Vector) -> None:
        try:
            checked = plan_checked(self._robot, self._dynamics, program, self._period_ns, measured)
        except ScaraControlError as error:
            self._status.refuse(error)
            return
        for note in checked.notes:
            self._logger.info(note)
        plan, motion = checked.plan, self._clock.now().nanoseconds
        self._views.show_plan(plan)
        self._sender.send(motion, plan.task)
        self._status.enter(status.READY, motion=motion)
