"""The CLIK node: turns task setpoints into checked joint setpoints, from the measured state."""

from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import RefusedError, ScaraControlError
from plant_ros import qos
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import lower_priority
from plant_ros.signals import raise_if_stopping
from plant_ros.status import READY, WAITING, StatusPublisher
from scara_control.control.checked_clik import Demand, solve_checked
from scara_control.model.kinematics import Vector, padded
from scara_control.model.limits import at_time
from scara_control.model.trajectory import Trajectory
from scara_control.ros.robot_parameters import declare_payload, declare_robot
from scara_control.ros.wire import codec
from scara_control.ros.wire.windows import Received, WindowCollector, WindowSender, join_task
from scara_control.settings.planning import ClikSettings

# A joint is moving when it has more than this share of its speed limit.
_MOVING_SHARE = 0.02


class ClikNode:
    def __init__(self, node: Node) -> None:
        lower_priority()
        self._clock = node.get_clock()
        self._robot = robot = declare_robot(node)
        self._payload = declare_payload(node, robot)
        self._settings = declare_settings(node, ClikSettings)
        self._pending: tuple[int, Received] | None = None

        self._sender = WindowSender(
            node,
            JointTrajectory,
            codec.JOINT_TOPIC,
            "controller",
            lambda window: codec.encode_joints(window, robot.role_names),
        )
        self._reader = JointReader(node, "joint_states", robot.role_names)
        self._collector = WindowCollector(codec.TASK_TOPIC)
        self._status = StatusPublisher(node)
        node.create_subscription(JointState, "joint_states", self._on_state, qos.NEWEST_STATE)
        node.create_subscription(
            MultiDOFJointTrajectory, codec.TASK_TOPIC, self._on_window, qos.QUEUE, raw=True
        )

    def _on_window(self, data: bytes) -> None:
        known = {}
        try:
            window = codec.decode_task(data, self._robot.root_frame, self._robot.role_names)
            known = {"motion": window.stamp_ns} if window.stamp_ns else {}
            received = self._collector.add(window)
            if received:
                if self._pending:
                    raise RefusedError("another motion is waiting to be solved")
                self._pending = window.stamp_ns or self._clock.now().nanoseconds, received
        except ScaraControlError as error:
            self._status.refuse(error, **known)

    def _on_state(self, message: JointState) -> None:
        """Solve a motion here, not when it arrives, so that the state it starts from is fresh."""
        if self._status.state != WAITING and not self._pending:
            return
        q, v = self._reader.read(message, "position"), self._reader.read(message, "velocity")
        if q is None or v is None:
            return
        if self._status.state == WAITING:
            if self._sender.connected:
                self._status.enter(READY)
        elif self._pending:
            (motion, received), self._pending = self._pending, None
            try:
                self._sender.send(motion, self._solve(received, q, v), received.events)
                self._status.enter(READY, motion=motion)
            except ScaraControlError as error:
                self._status.refuse(error, motion=motion)

    def _solve(self, received: Received, q: Vector, v: Vector) -> Trajectory:
        robot = self._robot
        for joint, speed in zip(robot.joints, v, strict=False):
            if abs(speed) > _MOVING_SHARE * joint.working_speed:
                raise RefusedError(f"joint {joint.name} is moving, at {speed:.3g} {joint.unit}/s")
        dynamics = robot.known_dynamics(received.load or self._payload)
        joints = (Trajectory.join(received.joints),) if received.joints else ()
        demand = Demand(join_task(received.windows), received.events, joints)
        return solve_checked(
            robot, dynamics, demand, padded(q), self._settings, at_time, raise_if_stopping
        )
