"""What the planner publishes: setpoints with their events, and how each goal fares."""

from collections.abc import Callable, Sequence
from functools import partial

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import ScaraControlError
from plant_ros import qos
from plant_ros.stamps import to_stamp
from plant_ros.status import Status, StatusPublisher
from scara_control.execution.controller import HEAD_START
from scara_control.execution.goals import Goal
from scara_control.execution.states import ABORTED, APPROACHING, REFUSED, RUNNING
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.ros.planner.path_views import PathViews
from scara_control.ros.wire import codec, events
from scara_control.ros.wire.topics import GOAL_TOPIC, KEEP_MOVING_TOPIC, PROGRESS_TOPIC
from scara_control.ros.wire.windows import WindowSender, pause_between_messages
from scara_control.timing.plan import Plan

_LEVELS = {REFUSED: DiagnosticStatus.WARN, ABORTED: DiagnosticStatus.ERROR}


class PlannerLink:
    """Setpoints wait here until the statuses show that all that goes with them has arrived."""

    def __init__(self, node: Node, robot: Robot, status: StatusPublisher, views: PathViews) -> None:
        self._status, self._views, self._logger = status, views, node.get_logger()
        joints = partial(codec.encode_joints, names=robot.role_names)
        task = partial(codec.encode_task, frame=robot.root_frame)
        self._events = node.create_publisher(DiagnosticArray, events.TOPIC, qos.QUEUE)
        self._joints = WindowSender(node, JointTrajectory, codec.JOINT_TOPIC, "controller", joints)
        self._moves = WindowSender(node, JointTrajectory, codec.JOINT_MOVES_TOPIC, "clik", joints)
        self._tasks = WindowSender(node, MultiDOFJointTrajectory, codec.TASK_TOPIC, "clik", task)
        self._results = node.create_publisher(DiagnosticStatus, GOAL_TOPIC, qos.LATCHED_QUEUE)
        self._progress = node.create_publisher(DiagnosticStatus, PROGRESS_TOPIC, qos.STREAM)
        self._holds = node.create_publisher(Time, KEEP_MOVING_TOPIC, qos.STREAM)
        self._halt = node.create_client(Trigger, "halt")
        # Each is a node, a key of its status, and the value that it must show.
        self._awaited: set[tuple[str, str, str]] = set()
        self._waiting: Callable[[], None] | None = None

    @property
    def reaches_clik(self) -> bool:
        return self._tasks.connected

    def send_plan(self, motion: int, plan: Plan) -> None:
        self._awaited = self._send_events(motion, plan.events, "clik", "controller")
        if plan.joint_stretches:
            self._moves.send(motion, *plan.joint_stretches)
            self._awaited.add(("clik", codec.JOINT_MOVES_TOPIC, str(motion)))
        self._status.enter(self._status.state, motion=motion)
        self._when_received(partial(self._tasks.send, motion, plan.task))

    def send_joints(self, motion: int, joints: Trajectory, events: Sequence[Event]) -> None:
        self._awaited = self._send_events(motion, events, "controller")
        # The arm sets off before a long motion is through, and must be able to be canceled then.
        is_long = joints.time[0] == 0 and joints.time[-1] > HEAD_START
        send = self._joints.start_sending if is_long else self._joints.send
        self._when_received(partial(send, motion, joints))

    def on_status(self, news: Status) -> None:
        if self._waiting:
            self._awaited -= {(news.node, key, value) for key, value in news.values.items()}
            self._when_received(self._waiting)

    def keep_moving(self, motion: int) -> None:
        self._holds.publish(to_stamp(motion))

    def halt(self) -> None:
        self._halt.call_async(Trigger.Request())

    def announce(self, goal: Goal) -> None:
        values = {"reason": goal.reason} if goal.has_ended else {}
        if goal.has_ended and goal.motion:
            self._joints.stop_sending(goal.motion)
        if key := goal.motion and {RUNNING: "motion", APPROACHING: "approach"}.get(goal.state):
            values[key] = str(goal.motion)
        if goal.reason:
            self._logger.info(f"goal {goal.name} was {goal.state}: {goal.reason}")
        if goal.state == REFUSED:
            if goal.motion is None:
                self._status.refuse(ScaraControlError(goal.reason), motion="")
            pose = goal.target if isinstance(goal.target, tuple) else None
            self._views.show_refusal(goal.reason, pose)
        self._results.publish(
            DiagnosticStatus(
                level=_LEVELS.get(goal.state, DiagnosticStatus.OK),
                name=goal.name,
                message=goal.state,
                values=[KeyValue(key=key, value=value) for key, value in values.items()],
            )
        )

    def report_progress(self, goal: Goal) -> None:
        if self._progress.get_subscription_count():
            values = {"progress": f"{goal.progress:.4f}", "move": goal.move, "place": goal.place}
            values["awaits_step"] = str(goal.awaits_step)
            pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
            self._progress.publish(
                DiagnosticStatus(name=goal.name, message=goal.state, values=pairs)
            )

    def show(self, plan: Plan, notes: Sequence[str]) -> None:
        self._views.show_plan(plan)
        for note in notes:
            self._logger.info(note)

    def _send_events(
        self, motion: int, planned: Sequence[Event], *receivers: str
    ) -> set[tuple[str, str, str]]:
        if not planned:
            return set()
        for message in events.messages(motion, planned):
            self._events.publish(message)
            pause_between_messages()
        return {(name, events.RECEIPT, events.receipt(motion, planned)) for name in receivers}

    def _when_received(self, send: Callable[[], None]) -> None:
        self._waiting = send if self._awaited else None
        if not self._awaited:
            send()
