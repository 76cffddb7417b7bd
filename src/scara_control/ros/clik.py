"""The CLIK node: turns task setpoints into checked joint setpoints, from the measured state."""

from functools import partial

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import InputError, RefusedError, ScaraControlError
from plant_ros import qos, status
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import lower_priority
from plant_ros.signals import raise_if_stopping
from plant_ros.status import READY, WAITING
from scara_control.control.checked_clik import ClikInput, solve_checked
from scara_control.model.kinematics import Vector, padded
from scara_control.model.limits import at_time
from scara_control.model.load import Load
from scara_control.model.trajectory import Trajectory
from scara_control.ros.robot_parameters import declare_payload, declare_robot
from scara_control.ros.wire import codec
from scara_control.ros.wire.controller_status import read_controller_status
from scara_control.ros.wire.events import EventInbox
from scara_control.ros.wire.windows import WindowCollector, WindowSender, join_stretches, join_task
from scara_control.settings.planning import ClikSettings

# A joint is moving when it has more than this fraction of its speed limit.
_MOVING_FRACTION = 0.02


class ClikNode:
    def __init__(self, node: Node) -> None:
        lower_priority()
        self._clock = node.get_clock()
        self._robot = robot = declare_robot(node)
        self._load = Load(declare_payload(node, robot))
        self._settings = declare_settings(node, ClikSettings)
        self._pending: tuple[int, ClikInput] | None = None
        self._joint_moves: dict[int, tuple[Trajectory, ...]] = {}

        encode = partial(codec.encode_joints, names=robot.role_names)
        self._sender = WindowSender(node, JointTrajectory, codec.JOINT_TOPIC, "controller", encode)
        self._reader = JointReader(node, "joint_states", robot.role_names)
        self._tasks = WindowCollector(codec.TASK_TOPIC)
        self._moves = WindowCollector(codec.JOINT_MOVES_TOPIC, whole=False)
        self._status = status.StatusPublisher(node)
        self._events = EventInbox(node, self._status)
        node.create_subscription(JointState, "joint_states", self._on_state, qos.NEWEST_STATE)
        node.create_subscription(DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE)
        # The planner takes the last of these as its sign that we listen to all.
        for kind, topic, receive in (
            (JointTrajectory, codec.JOINT_MOVES_TOPIC, self._on_joint_moves),
            (MultiDOFJointTrajectory, codec.TASK_TOPIC, self._on_task),
        ):
            node.create_subscription(kind, topic, receive, qos.QUEUE, raw=True)

    def _on_status(self, message: DiagnosticStatus) -> None:
        if controller := read_controller_status(status.Status.from_message(message)):
            self._load = controller.load

    def _on_joint_moves(self, data: bytes) -> None:
        motion: int | str = ""
        try:
            window = codec.decode_joints(data, self._robot.role_names)
            motion = window.stamp_ns
            if windows := self._moves.add(window):
                self._joint_moves = {motion: join_stretches(windows)}
                self._status.enter(self._status.state, **{codec.JOINT_MOVES_TOPIC: motion})
        except ScaraControlError as error:
            self._status.refuse(error, motion=motion)

    def _on_task(self, data: bytes) -> None:
        motion = 0
        try:
            window = codec.decode_task(data, self._robot.root_frame)
            motion = window.stamp_ns
            if windows := self._tasks.add(window):
                if windows[0].time[0] != 0:
                    raise InputError(codec.TASK_TOPIC, "a motion must start at time 0, at rest")
                if self._pending:
                    raise RefusedError("another motion is waiting to be solved")
                events, joints = self._events.take(motion), self._joint_moves.pop(motion, ())
                clik_input = ClikInput(join_task(windows), events, joints)
                self._pending = motion or self._clock.now().nanoseconds, clik_input
        except ScaraControlError as error:
            self._status.refuse(error, motion=motion or "")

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
            (motion, clik_input), self._pending = self._pending, None
            try:
                self._sender.send(motion, self._solve(clik_input, q, v))
                self._status.enter(READY, motion=motion)
            except ScaraControlError as error:
                self._status.refuse(error, motion=motion)
            except KeyboardInterrupt:
                # The next spin raises it again. From a callback it would print a stack.
                return

    def _solve(self, clik_input: ClikInput, q: Vector, v: Vector) -> Trajectory:
        robot = self._robot
        for joint, speed in zip(robot.joints, v, strict=False):
            if abs(speed) > _MOVING_FRACTION * joint.working_speed:
                raise RefusedError(f"joint {joint.name} is moving, at {speed:.3g} {joint.unit}/s")
        dynamics = robot.known_dynamics(self._load)
        return solve_checked(
            robot, dynamics, clik_input, padded(q), self._settings, at_time, raise_if_stopping
        )
